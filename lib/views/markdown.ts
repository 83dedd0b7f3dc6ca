/**
 * Makes a Markdown answer easy to read on a terminal. It takes away only marks that it shows as
 * style, so a plain answer such as `2*3*4` or `<*>` stays as it is, line breaks and all.
 * @module
 */

import { Lexer, type MarkedToken, type Tokens } from "marked";
import stringWidth from "string-width";
import { pad, paint, wrap } from "./screen.ts";
import { printable } from "./terminal.ts";

const COLUMN_GAP = "  ";
const NARROWEST_COLUMN = 8;
const FIGURE = /^(\**[-+−(]?\p{Sc}?\d[\d.,]* ?[%)\p{Sc}]?\**)?$/u;
const MOST_CELLS = 200_000;

export function markdownForTerminal(text: string, columns: number): string {
  const safe = printable(text);
  return hasTooManyCells(safe) ? safe : blocksOf(safe, columns);
}

function blocksOf(text: string, columns: number): string {
  const blocks = Lexer.lex(text) as MarkedToken[];
  // The lexer leaves out what it takes for a repeated link definition.
  if (blocks.map(({ raw }) => raw).join("") !== text) return text;
  return blocks.map((block) => blockOf(block, columns) + lineEndsOf(block)).join("");
}

function lineEndsOf({ raw }: { raw: string }): string {
  return raw.match(/\n*$/)![0];
}

function blockOf(block: MarkedToken, columns: number): string {
  if (block.type === "heading") return paint(["bold", "underline"], inline(block.text));
  if (block.type === "table") return table(block, columns);
  if (block.type === "code" && !block.codeBlockStyle) return fencedCode(block);
  const raw = block.raw.replace(/\n+$/, "");
  if (block.type === "code") return paint("cyan", raw);
  if (block.type === "blockquote" && holdsLayout(block)) {
    return blocksOf(block.text, columns - 2).replace(/\n+$/, "").replace(/^/gm, "> ");
  }
  if (block.type === "list" && holdsLayout(block)) {
    return block.items.map((item) => listItem(item, columns)).join("").replace(/\n+$/, "");
  }
  return raw.replace(/.+/g, (line) => hangingLines(inline(line), columns));
}

/** Code is never wrapped, and is indented only where colour cannot set it apart, so it can be copied. */
function fencedCode({ text, lang }: Tokens.Code): string {
  const code = Deno.noColor ? text.replace(/^(?=.)/gm, "    ") : paint("cyan", text);
  return lang ? `${paint("dim", `${lang}:`)}\n${code}` : code;
}

function holdsLayout(token: Tokens.Generic): boolean {
  return ["code", "table"].includes(token.type) ||
    (token.items ?? token.tokens ?? []).some(holdsLayout);
}

function listItem(item: Tokens.ListItem, columns: number): string {
  const [marker] = item.raw.match(/^\s*\S+ ?/)!;
  const box = item.task ? `[${item.checked ? "x" : " "}] ` : "";
  const body = blocksOf(item.text, columns - marker.length).replace(/\n+$/, "");
  return marker + box + body.replace(/\n(?=.)/g, `\n${" ".repeat(marker.length)}`) +
    lineEndsOf(item);
}

function inline(line: string): string {
  return (Lexer.lexInline(line) as MarkedToken[]).map((token) => {
    // Without colour, the marks are all that shows the style.
    if (Deno.noColor) return token.raw;
    if (token.type === "codespan") return paint("cyan", token.text);
    const isBold = token.type === "strong" && /^\*\*\D/.test(token.raw);
    return isBold ? paint("bold", inline(token.text)) : token.raw;
  }).join("");
}

/** Breaks a long line between words, and indents the rest of a list's item. */
function hangingLines(line: string, columns: number): string {
  if (stringWidth(line) <= columns) return line;
  const [start] = line.match(/^\s*(?:(?:[-*+]|\d+[.)]) )?/)!;
  const lines = wrap(line.slice(start.length), Math.max(columns - start.length, NARROWEST_COLUMN));
  return start + lines.map((part) => part.trimStart()).join("\n" + " ".repeat(start.length));
}

/** The lexer fills each short row of a table with empty cells, which could take all the memory. */
export function hasTooManyCells(text: string): boolean {
  const lines = text.split("\n");
  return lines.some((line) => line.split("|").length * lines.length > MOST_CELLS);
}

/** The lexer drops a row's cells past the header's last. */
export function hasExtraCells({ header, raw }: Tokens.Table): boolean {
  return raw.trim().split("\n").some((line) =>
    line.trim().replace(/^\||\\\||\|$/g, "").split("|").length > header.length
  );
}

function table(token: Tokens.Table, columns: number): string {
  const { header, rows, align, raw } = token;
  const cells = [header, ...rows].map((row) =>
    row.map(({ text }) => inline(text.replace(/<br ?\/?>/gi, " ")))
  );
  const widths = header.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, stringWidth(row[column]!)), 0)
  );
  const room = columns - COLUMN_GAP.length * (widths.length - 1);
  if (hasExtraCells(token)) return raw.trimEnd();
  if (room < widths.reduce((all, width) => all + Math.min(width, NARROWEST_COLUMN), 0)) {
    return rows.length > 0 ? records(cells, columns) : raw.trimEnd();
  }
  const isRight = align.map((side, column) =>
    side ? side === "right" : rows.length > 0 && rows.every((row) => FIGURE.test(row[column]!.text))
  );
  const sum = (): number => widths.reduce((all, width) => all + width, 0);
  while (sum() > room) widths[widths.indexOf(Math.max(...widths))]!--;

  const [heading, ...body] = cells.map((row) => {
    const parts = row.map((cell, column) => wrap(cell, widths[column]!));
    return Array.from(
      { length: Math.max(...parts.map(({ length }) => length)) },
      (_, line) =>
        parts.map((lines, column) => {
          const [text, width] = [lines[line]?.trim() ?? "", widths[column]!];
          return isRight[column] ? " ".repeat(width - stringWidth(text)) + text : pad(text, width);
        }).join(COLUMN_GAP).trimEnd(),
    ).join("\n");
  });
  const rule = widths.map((width) => "─".repeat(width)).join(COLUMN_GAP);
  return [paint("bold", heading!), paint("dim", rule), ...body].join("\n");
}

/** For a table with more columns than fit: each row as lines of `name: value`. */
function records([names, ...rows]: string[][], columns: number): string {
  return rows.map((row) =>
    row.map((cell, at) => hangingLines(`${paint("bold", names![at]!)}: ${cell}`, columns)).join(
      "\n",
    )
  ).join("\n\n");
}
