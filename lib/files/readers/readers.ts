/**
 * Loads the reader that the table of formats names for a document.
 * @module
 */

import type { Format, Signature } from "../formats.ts";
import { containerOf, type FileBytes, headOf, markedEncoding, type Reader } from "./job.ts";

/** Null for plain text under a document's name, such as a `.doc` README or a `.msg` of ROS. */
export async function readerOf(source: FileBytes, { readers }: Format): Promise<Reader | null> {
  const place = readers ? readers[signatureOf(source)] ?? readers.other : null;
  if (place === null) return null;
  if (!place) {
    return () => {
      throw new Error(source.size === 0 ? "it is empty" : "it is damaged, or in another format");
    };
  }
  const [file, name] = place.split("#");
  return (await import(`./${file}`))[name!];
}

function signatureOf(source: FileBytes): Signature {
  const start = headOf(source, 2048);
  const head = new TextDecoder(markedEncoding(start)).decode(start).trimStart();
  return containerOf(source) ?? (head.startsWith("{\\rtf") ? "rtf" : markupOf(head));
}

function markupOf(head: string): Signature {
  if (head.includes("urn:schemas-microsoft-com:office:spreadsheet")) return "excelXml";
  return /<(html|table)[\s>]/i.test(head) ? "html" : "other";
}
