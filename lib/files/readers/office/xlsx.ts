/**
 * An XLSX workbook as text: each sheet after its mark, with its notes, links, boxes and text boxes
 * on the rows that they lie in.
 * @module
 */

import { cellName, Grid, MAX_COLUMNS } from "../grid.ts";
import type { Range } from "../../places.ts";
import type { DocumentPiece, FileBytes, Reading } from "../job.ts";
import { remark, TICKED, UNTICKED } from "../notation.ts";
import { allText, child, descendants, type Element, isTrue } from "../xml.ts";
import { drawingText, referredBy } from "./drawing.ts";
import { openPackage, type Package, type Relations } from "./package.ts";
import {
  cellStyles,
  cellText,
  conditionalStrikes,
  richText,
  shown,
  type Workbook,
} from "./xlsx_cells.ts";

export const UNREAD_BOXES = "some of its text boxes or tick boxes are not read";
/** The classes of a text box, a check box and an option button. */
const ACTIVEX_BOX = /8BD21D[145]0-EC42/i;

export async function* readXlsx(
  source: FileBytes,
  reading: Reading,
): AsyncGenerator<DocumentPiece> {
  using file = await openPackage(source);
  const main = await file.mainPart();
  const { byId, ofType } = await file.relationsOf(main);
  const settings = await file.all(main, ["workbookPr", "calcPr", "sheet"]);
  const isSet = (name: string): boolean =>
    settings.some(({ attributes }) => isTrue(attributes[name]));
  const strings = file.elements(
    ofType("sharedStrings")[0] ?? "",
    { tags: ["si"] },
    reading.progress,
  );
  const styles = await file.all(ofType("styles")[0], ["numFmts", "fonts", "cellXfs", "dxfs"]);
  const book: Workbook = {
    strings: await Array.fromAsync(strings, richText),
    styles: cellStyles(styles),
    strikes: conditionalStrikes(styles.find(({ tag }) => tag === "dxfs")),
    hasCellPictures: ofType("richValueRel").length > 0,
    from1904: isSet("date1904"),
    isUncalculated: isSet("fullCalcOnLoad"),
  };
  const sheets = settings.filter(({ tag }) => tag === "sheet");
  if (sheets.length === 0) throw new Error("it holds no sheet");

  for (const { attributes: { name = "", id, state = "visible" } } of sheets) {
    const part = byId.get(id) ?? "";
    if (id && !file.has(part)) reading.missing(`it lacks the sheet ${name}`);
    const sheet = { file, part, relations: await file.relationsOf(part), reading };
    const grid = await readCells(sheet, book);
    await addNotes(grid, sheet);
    for await (const [row, text] of shapeRemarks(sheet)) grid.addRemark(row, text);
    yield* grid.asSheet(name, state !== "visible");
  }
}

interface Sheet {
  file: Package;
  part: string;
  relations: Relations;
  reading: Reading;
}

async function readCells({ file, part, relations, reading }: Sheet, book: Workbook): Promise<Grid> {
  const grid = new Grid();
  const shared = new Map<unknown, string>();
  const wanted = { tags: ["col", "row", "mergeCell", "hyperlink", "conditionalFormatting"] };
  let row = -1;
  for await (const element of file.elements(part, wanted, reading.progress)) {
    const { r, hidden, min, max, ref, id } = element.attributes;
    if (element.tag === "row") {
      // The anchor of a control has a `row` too, which holds a number and no cells.
      if (element.children.length === 0 && element.text.trim()) continue;
      row = r ? Number(r) - 1 : row + 1;
      grid.setRow(row, cellsOf(element, (cell) => cellText(cell, book, shared)), isTrue(hidden));
    } else if (element.tag === "col") {
      if (isTrue(hidden)) grid.hideColumns(Number(min) - 1, Number(max) - 1);
    } else if (element.tag === "mergeCell") grid.merge(rangeOf(ref));
    else if (element.tag === "conditionalFormatting") {
      addStrikeRules(grid, element, book);
    } else if (relations.byId.has(id)) {
      grid.addRemark(rangeOf(ref).top, remark(`link in ${ref}`, relations.byId.get(id)!));
    }
  }
  return grid;
}

/** Up to the last cell that holds anything. */
function cellsOf(row: Element, textOf: (cell: Element) => string): string[] {
  const cells: string[] = [];
  let column = -1;
  for (const cell of row.children) {
    column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
    if (!(column >= 0 && column < MAX_COLUMNS)) throw new Error("a cell is out of place");
    const text = textOf(cell);
    if (text !== "") cells[column] = text;
  }
  return cells;
}

function columnOf(name: string): number {
  const letters = name.match(/[A-Z]+/i)?.[0] ?? "";
  return [...letters].reduce((sum, letter) => sum * 26 + parseInt(letter, 36) - 9, 0) - 1;
}

/** A rule that names another sheet is in a newer form, which holds its own range and format. */
function addStrikeRules(grid: Grid, rules: Element, book: Workbook): void {
  const cells = rules.attributes.sqref ?? allText(child(rules, "sqref"));
  for (const rule of descendants(rules, "cfRule")) {
    const { dxfId, type, operator = type, priority: _, id: __, ...settings } = rule.attributes;
    if (!book.strikes[Number(dxfId)] && !conditionalStrikes(rule).includes(true)) continue;
    const formulas = descendants(rule, "formula", "f").map(allText).join(", ");
    const test = `${type === "expression" ? "" : operator} ${
      formulas || Object.entries(settings).map((pair) => pair.join("=")).join(" ")
    }`;
    grid.addRemark(rangeOf(cells.split(" ")[0]).top, remark(`${cells} struck out where`, test));
  }
}

function rangeOf(reference = ""): Range {
  const [first = "", last = first] = reference.split(":");
  const rowOf = (name: string): number => Number(name.replace(/\D/g, "")) - 1;
  return { top: rowOf(first), left: columnOf(first), bottom: rowOf(last), right: columnOf(last) };
}

async function addNotes(grid: Grid, { file, relations }: Sheet): Promise<void> {
  for (const part of relations.ofType("comments")) {
    for (const note of await file.all(part, ["comment"])) {
      const { ref } = note.attributes;
      // Excel puts a paragraph for its older versions before a threaded comment.
      const text = shown(richText(child(note, "text"))).replace(/^\[Threaded[^]*?\nComment:/, "");
      grid.addRemark(rangeOf(ref).top, remark(`note on ${ref}`, text));
    }
  }
}

/** A sheet's text boxes, pictures and tick boxes. */
export async function* shapeRemarks(
  { file, relations, reading }: Sheet,
): AsyncGenerator<[row: number, text: string]> {
  for (const part of relations.ofType("control")) {
    const [control] = await file.all(part, ["ocx"]);
    if (ACTIVEX_BOX.test(control?.attributes.classid ?? "")) reading.missing(UNREAD_BOXES);
  }
  for (const part of relations.ofType("drawing")) {
    const referred = await referredBy(file, part, reading);
    for (const anchor of await file.all(part, ["twoCellAnchor", "oneCellAnchor"])) {
      // A chart only repeats cells, and a hidden shape is the twin of a control below.
      const text = descendants(anchor, "sp")
        .filter((shape) => !isTrue(child(shape, "nvSpPr", "cNvPr")?.attributes.hidden))
        .map((shape) => drawingText(shape, referred)).join("");
      const row = Number(child(anchor, "from", "row")?.text);
      if (text.trim()) yield [row, remark("text box", text)];
      for (const each of descendants(anchor, "pic")) {
        yield [row, drawingText(each, referred).trim()];
      }
    }
  }
  for (const part of relations.ofType("vmlDrawing")) {
    for (const shape of await file.all(part, ["shape"], true)) {
      const control = child(shape, "ClientData");
      if (!/^(Checkbox|Radio)$/.test(control?.attributes.ObjectType ?? "")) continue;
      const [column = 0, , row = 0] = allText(child(control, "Anchor")).split(",").map(Number);
      const isTicked = allText(child(control, "Checked")).trim() === "1";
      const label = allText(child(shape, "textbox"));
      yield [row, boxRemark(row, column, isTicked, label)];
    }
  }
}

export function boxRemark(row: number, column: number, isTicked: boolean, label: string): string {
  return remark(`box in ${cellName(row, column)}`, `${isTicked ? TICKED : UNTICKED} ${label}`);
}
