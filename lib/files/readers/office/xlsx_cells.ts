/**
 * What the cells of an XLSX workbook show.
 * @module
 */

import { picture, styled, type TextStyle } from "../notation.ts";
import { child, type Element, isTrue, setting } from "../xml.ts";
import { builtInCode, type NumberFormat, parseFormat, showNumber } from "./number_format.ts";

export interface Workbook {
  strings: RichText[];
  styles: CellStyle[];
  /** For each conditional format, whether it strikes text. */
  strikes: boolean[];
  /** A picture placed in a cell is stored as an error that refers to further data. */
  hasCellPictures: boolean;
  from1904: boolean;
  /** A script wrote it, and left a 0 for each result that Excel is to work out. */
  isUncalculated: boolean;
}

/** A run that has no font of its own takes its cell's. */
type RichText = string | [text: string, style: TextStyle | undefined][];

interface CellStyle {
  number: NumberFormat;
  text?: TextStyle;
}

/** `sections` are the `numFmts`, `fonts` and `cellXfs` of the styles part. */
export function cellStyles(sections: Element[]): CellStyle[] {
  const listed = (name: string): Element[] =>
    sections.find(({ tag }) => tag === name)?.children ?? [];
  const codes = new Map(
    listed("numFmts").map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]),
  );
  const fonts = listed("fonts").map(textStyle);
  return listed("cellXfs").map(({ attributes: { numFmtId, fontId } }) => ({
    number: parseFormat(codes.get(numFmtId) ?? builtInCode(Number(numFmtId))),
    text: fonts[Number(fontId)],
  }));
}

/** For each format in `section`, whether it strikes text. */
export function conditionalStrikes(section: Element | undefined): boolean[] {
  return section?.children.map((format) => Boolean(textStyle(child(format, "font"))?.isStruck)) ??
    [];
}

function textStyle(font: Element | undefined): TextStyle | undefined {
  const alignment = setting(font, "vertAlign");
  const position = ({ superscript: "raised", subscript: "lowered" } as const)[alignment as never];
  const isStruck = child(font, "strike") && isTrue(setting(font, "strike") ?? "1");
  const name = setting(font, "name") ?? setting(font, "rFont") ?? "";
  return meaningful({ position, isStruck, font: name });
}

/** Undefined for a font that changes no meaning, as nearly all do. */
export function meaningful(style: TextStyle): TextStyle | undefined {
  const isSymbols = /^Symbol$|dings/i.test(style.font ?? "");
  return style.position || style.isStruck || isSymbols ? style : undefined;
}

/** Leaves out the phonetic guides of Japanese text. */
export function richText(string: Element | undefined): RichText {
  const unescaped = (text = ""): string =>
    text.replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
  if (!child(string, "r")) return unescaped(child(string, "t")?.text);
  return string!.children.filter(({ tag }) => tag === "r" || tag === "t").map((run) => {
    const font = child(run, "rPr");
    return [unescaped((child(run, "t") ?? run).text), font && (textStyle(font) ?? {})];
  });
}

export function shown(text: RichText, cellStyle?: TextStyle): string {
  if (typeof text === "string") return cellStyle ? styled(text, cellStyle) : text;
  return text.map(([run, style]) => shown(run, style ?? cellStyle)).join("");
}

/** `shared` holds the sheet's formulas that later cells repeat. */
export function cellText(cell: Element, book: Workbook, shared: Map<unknown, string>): string {
  const { t: type = "n", s, r: name } = cell.attributes;
  const style = book.styles[Number(s ?? 0)];
  const value = child(cell, "v")?.text ?? "";
  const formula = child(cell, "f");
  if (formula) {
    const { text, attributes: { si } } = formula;
    if (text && si) shared.set(si, `=${text} [as in ${name}, moved here]`);
    const hasResult = value === "" ? type === "str" : !(book.isUncalculated && value === "0");
    if (!hasResult) return text ? `=${text}` : shared.get(si) ?? "=";
  }
  return shown(type === "inlineStr" ? richText(child(cell, "is")) : valueText(), style?.text);

  function valueText(): RichText {
    if (value === "") return "";
    if (type === "e" && value === "#VALUE!" && cell.attributes.vm && book.hasCellPictures) {
      return picture();
    }
    if (type === "b") return isTrue(value) ? "TRUE" : "FALSE";
    if (type === "n") return showNumber(value, style?.number, book.from1904);
    if (type === "d") return value.replace(/T00:00:00Z?$/, "").replace("T", " ");
    if (type !== "s") return value;
    const string = book.strings[Number(value)];
    if (string === undefined) throw new Error("the text of its cells is missing");
    return string;
  }
}
