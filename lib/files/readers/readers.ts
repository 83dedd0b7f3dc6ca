/**
 * Which reader takes a document. Many programs save one format under the name of another, such as a
 * web page as `.xls`, so the first bytes have a say too. Each reader's library loads on first use.
 * @module
 */

import type { FileType } from "../formats.ts";
import { containerOf, headOf, markedEncoding, type Reader, type Source } from "./job.ts";

/** Null for plain text under a document's name, such as a `.doc` README or a `.msg` of ROS. */
export async function readerOf(source: Source, type: FileType): Promise<Reader | null> {
  const { document, extension } = type;
  const container = containerOf(source);
  if (document === "pdf") return (await import("./pdf/read.ts")).readPdf;
  if (document === "epub") return (await import("./epub.ts")).readEpub;
  if (document === "openDocument") return (await import("./office/odf.ts")).readOpenDocument;
  if (document === "mail") {
    if (extension === ".msg" && container !== "ole") return null;
    const { readMail } = await import("./mail/read.ts");
    return (source, reading) => readMail(source, extension, reading);
  }

  const start = headOf(source, 2048);
  const head = new TextDecoder(markedEncoding(start)).decode(start).trimStart();
  if (document === "workbook") {
    if (container === "zip" && extension !== ".xlsb") {
      return (await import("./office/xlsx.ts")).readXlsx;
    }
    if (container || head.includes("urn:schemas-microsoft-com:office:spreadsheet")) {
      return (await import("./office/xls.ts")).readXls;
    }
  } else if (container === "zip") {
    return document === "word"
      ? (await import("./office/docx.ts")).readDocx
      : (await import("./office/pptx.ts")).readPptx;
  } else if (container === "ole") {
    const { readDoc, readPpt } = await import("./office/older.ts");
    return document === "word" ? readDoc : readPpt;
  }
  if (head.startsWith("{\\rtf")) return (await import("./office/older.ts")).readRtf;
  if (/<(html|table)[\s>]/i.test(head)) return (await import("./html.ts")).readHtml;
  if (extension === ".doc" || extension === ".xls") return null;
  return () => {
    throw new Error(source.size === 0 ? "it is empty" : "it is damaged, or in another format");
  };
}
