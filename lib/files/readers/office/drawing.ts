/**
 * The text of DrawingML, which Word, Excel and PowerPoint share: shapes, their tables, charts and
 * SmartArt.
 * @module
 */

import { tableText } from "../grid.ts";
import type { Reading } from "../job.ts";
import { fromOmml } from "../math.ts";
import { fromSymbolFont, linked, picture, styled } from "../notation.ts";
import { allText, child, descendants, type Element, isTrue } from "../xml.ts";
import { parseFormat, showNumber } from "./number_format.ts";
import { spell } from "./numbering.ts";
import type { Package, Relations } from "./package.ts";

/** What the elements of one part refer to. */
export interface Referred {
  relations: Relations;
  /** The text of charts and SmartArt, by their part's name. */
  figures: Map<string | undefined, string>;
  reading: Reading;
}

export async function referredBy(file: Package, part: string, reading: Reading): Promise<Referred> {
  const referred: Referred = {
    relations: await file.relationsOf(part),
    figures: new Map(),
    reading,
  };
  for (const chart of referred.relations.ofType("chart")) {
    referred.figures.set(chart, (await file.all(chart, ["chart"])).map(chartText).join(""));
  }
  for (const diagram of referred.relations.ofType("diagramData")) {
    const points = await file.all(diagram, ["t"]);
    referred.figures.set(diagram, points.map((point) => paragraphs(point, referred)).join(""));
  }
  return referred;
}

/** Any element that holds shapes. */
export function drawingText(element: Element, referred: Referred): string {
  const { tag, attributes, children } = element;
  const inside = (): string => children.map((each) => drawingText(each, referred)).join("");
  switch (tag) {
    case "Fallback":
      return "";
    case "txBody":
      return paragraphs(element, referred);
    case "tbl":
      return tableText(
        descendants(element, "tr").map((row) =>
          descendants(row, "tc").map((cell) => ({
            text: drawingText(cell, referred),
            columns: Number(cell.attributes.gridSpan ?? 1),
            rows: Number(cell.attributes.rowSpan ?? 1),
          }))
        ),
      );
    case "chart":
    case "relIds":
      return figureText(element, referred);
    case "pic":
      return `${picture(descendants(element, "cNvPr")[0]?.attributes.descr)}\n`;
    case "oleObj":
      return `${embeddedObject(attributes.progId, referred)}\n`;
    case "sp": {
      const role = child(element, "nvSpPr", "nvPr", "ph")?.attributes.type ?? "";
      const text = role === "sldNum" ? "" : inside();
      if (text && isTrue(child(element, "nvSpPr", "cNvPr")?.attributes.hidden)) {
        return styled(text, { isHidden: true });
      }
      return text && /^(title|ctrTitle)$/.test(role) ? `# ${text}` : text;
    }
    default:
      return inside();
  }
}

export function figureText({ attributes }: Element, referred: Referred): string {
  const text = referred.figures.get(referred.relations.byId.get(attributes.dm ?? attributes.id));
  if (text === undefined) referred.reading.missing("a chart is not read");
  return text ?? "[chart, not read]\n";
}

export function embeddedObject(program: string | undefined, { reading }: Referred): string {
  reading.missing("its embedded objects, such as workbooks or old equations, are not read");
  return `[embedded ${program ?? "object"}, not read]`;
}

function paragraphs(body: Element, referred: Referred): string {
  /** The latest number at each level of a list. */
  const counts: number[] = [];
  return descendants(body, "p").map((paragraph) => {
    const text = paragraph.children.map((run) => runText(run, referred)).join("");
    if (!text.trim()) return "";
    const properties = child(paragraph, "pPr");
    const level = Math.min(Math.max(Number(properties?.attributes.lvl) || 0, 0), 8);
    const numbering = child(properties, "buAutoNum")?.attributes;
    counts.length = numbering ? level + 1 : level;
    if (!numbering) return `${"  ".repeat(level)}${text}\n`;
    counts[level] = (counts[level] ?? Number(numbering.startAt ?? 1) - 1) + 1;
    const [, family, size] = numbering.type?.match(/^(alpha|roman)([LU])c/) ?? [];
    const format = (size === "U" ? "upper" : "lower") + (family === "roman" ? "Roman" : "Letter");
    return `${"  ".repeat(level)}${spell(counts[level], family ? format : "decimal")}. ${text}\n`;
  }).join("");
}

function runText(run: Element, referred: Referred): string {
  if (run.tag === "br") return "\n";
  if (run.tag === "Fallback") return "";
  if (run.tag.startsWith("oMath")) return fromOmml(run);
  const text = child(run, "t")?.text;
  if (text === undefined) return run.children.map((each) => runText(each, referred)).join("");
  const properties = child(run, "rPr");
  const { baseline = "0", strike = "noStrike" } = properties?.attributes ?? {};
  const symbolFont = child(properties, "sym")?.attributes.typeface ?? "";
  const shown = styled(text.replace(/[\uf020-\uf0ff]+/g, (s) => fromSymbolFont(s, symbolFont)), {
    position: parseInt(baseline) > 0 ? "raised" : parseInt(baseline) < 0 ? "lowered" : undefined,
    isStruck: strike !== "noStrike",
    font: child(properties, "latin")?.attributes.typeface,
  });
  const link = child(properties, "hlinkClick")?.attributes;
  return link && !link.action ? linked(shown, referred.relations.byId.get(link.id)) : shown;
}

/** The values that the chart was drawn from, with a row for each series. */
function chartText(chart: Element): string {
  const titles = descendants(chart, "title")
    .map((title) => descendants(title, "t", "v").map(allText).join("")).filter(Boolean);
  const rows: string[][] = [];
  let latestLabels = "";
  for (const series of descendants(chart, "ser")) {
    const labels = pointsOf(child(series, "cat") ?? child(series, "xVal"));
    if (labels.join() !== latestLabels) rows.push(["", ...labels]);
    latestLabels = labels.join();
    const name = descendants(child(series, "tx"), "v").map(allText).join(" ");
    rows.push([name, ...pointsOf(child(series, "val") ?? child(series, "yVal"))]);
  }
  const table = tableText(rows.map((row) => row.map((text = "") => ({ text }))));
  return `[chart${titles.length ? `: ${titles.join("; ")}` : ""}]\n${table}`;
}

function pointsOf(data: Element | undefined): string[] {
  const [code] = descendants(data, "formatCode");
  const format = code && parseFormat(code.text);
  const points: string[] = [];
  for (const point of descendants(data, "pt")) {
    const index = Number(point.attributes.idx);
    const value = child(point, "v")?.text ?? "";
    const text = format && value ? showNumber(value, format) : value;
    // Labels in several levels have a point on each.
    if (index >= 0 && index < 10_000) points[index] = `${text} ${points[index] ?? ""}`.trim();
  }
  return points;
}
