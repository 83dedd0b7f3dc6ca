/**
 * One sheet of an OpenDocument spreadsheet, as the same text as one of Excel's.
 * @module
 */

import { cellName, Grid, MAX_COLUMNS } from "../grid.ts";
import type { DocumentPiece } from "../job.ts";
import { picture, remark } from "../notation.ts";
import { descendants, type Element, isTrue } from "../xml.ts";
import { showNumber } from "./number_format.ts";
import { CELL_TAGS, type OdfWriter } from "./odf_text.ts";

export class OdfSheet {
  readonly #grid = new Grid();
  readonly #writer: OdfWriter;
  #rows = 0;
  #columns = 0;

  constructor(writer: OdfWriter, readonly name: string, readonly isHidden: boolean) {
    this.#writer = writer;
  }

  addColumn({ attributes }: Element): void {
    const first = this.#columns;
    this.#columns += Number(attributes["number-columns-repeated"] ?? 1);
    if (isHidden(attributes)) this.#grid.hideColumns(first, this.#columns - 1);
  }

  addRow(row: Element): void {
    const top = this.#rows;
    const cells: string[] = [];
    let left = 0;
    for (const cell of descendants(row, ...CELL_TAGS)) {
      const count = (name: string): number => Number(cell.attributes[`number-${name}`] ?? 1);
      const text = this.#cellText(cell, top, left);
      const [rows, columns] = [count("rows-spanned"), count("columns-spanned")];
      if (rows * columns > 1) {
        this.#grid.merge({ top, left, bottom: top + rows - 1, right: left + columns - 1 });
      }
      const end = left + count("columns-repeated");
      if (text) { for (; left < Math.min(end, MAX_COLUMNS); left++) cells[left] = text; }
      left = end;
    }
    this.#rows += Number(row.attributes["number-rows-repeated"] ?? 1);
    this.#grid.setRow(top, cells, isHidden(row.attributes));
    this.#grid.repeatRow(top, this.#rows - top - 1);
  }

  /** Text boxes and pictures that belong to no cell. */
  addShapes(shapes: Element, row = 0): void {
    const text = descendants(shapes, "text-box", "custom-shape", "control")
      .map((shape) => this.#writer.write(shape)).join("");
    if (text.trim()) this.#grid.addRemark(row, remark("text box", text));
    if (descendants(shapes, "image").length > 0) this.#grid.addRemark(row, picture());
  }

  text(): Generator<DocumentPiece> {
    return this.#grid.asSheet(this.name, this.isHidden);
  }

  #cellText(cell: Element, row: number, column: number): string {
    const lines: string[] = [];
    for (const part of cell.children) {
      if (part.tag === "p") lines.push(this.#writer.write(part).trimEnd());
      else if (part.tag !== "annotation") this.addShapes({ ...cell, children: [part] }, row);
      else {
        const kind = `note on ${cellName(row, column)}`;
        this.#grid.addRemark(row, remark(kind, this.#writer.blocks(part)));
      }
    }
    return valueText(cell.attributes, lines.join("\n"));
  }
}

function isHidden({ visibility = "visible" }: Element["attributes"]): boolean {
  return visibility !== "visible";
}

/** `shown` is rounded, and in the author's language, so it gives only the unit. */
function valueText(attributes: Element["attributes"], shown: string): string {
  const { "value-type": type, value, formula } = attributes;
  if (type === "boolean") return isTrue(attributes["boolean-value"]) ? "TRUE" : "FALSE";
  if (type === "date") {
    return attributes["date-value"]?.replace(/T00:00:00$/, "").replace("T", " ") ?? shown;
  }
  if (type === "time") {
    const [, sign, ...parts] = attributes["time-value"]?.match(/(-?)PT(\d+)H(\d+)M([\d.]+)S/) ?? [];
    return parts.length ? sign + parts.map((part) => part.padStart(2, "0")).join(":") : shown;
  }
  if (value === undefined || type === "string" || type === "error") {
    return shown ||
      (attributes["string-value"] ?? (type ? "" : formula?.replace(/^\w+:/, "")) ?? "");
  }
  if (type === "percentage") return showNumber(value, { kind: "percent" });
  const [, before, digits = "", after] = shown.replace(/[()]|^-|-(?=\d)/g, "")
    .match(/^(\D*?)(\d(?:[\d.,'\s]*\d)?)(\D*)$/) ?? [];
  // With fewer digits than the value has, it shows thousands, and its "k" does not fit the value.
  const isScaled = digits.replace(/\D/g, "").length < value.replace(/^-|\..*/g, "").length;
  return showNumber(value, {
    digits: /^0\d+$/.test(digits) ? digits.length : undefined,
    before: before?.trimStart(),
    after: isScaled ? after?.match(/\p{Sc}/u)?.[0] : after?.trimEnd(),
  });
}
