/**
 * Colour and layout for the views that draw on a terminal.
 * @module
 */

import { styleText } from "node:util";
import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { excerpt } from "../core/text.ts";
import { printable } from "./terminal.ts";

export type Style = Parameters<typeof styleText>[0];

export interface Size {
  columns: number;
  rows: number;
}

const LONGEST_LINE = 300;

/** Styles each line by itself, so that lines can be shown apart. */
export function paint(style: Style, text: string): string {
  if (Deno.noColor) return text;
  return text.replace(/.+/g, (line) => styleText(style, line, { validateStream: false }));
}

/** Text from data or a model, made fit to be part of one line. */
export function inline(text: string): string {
  return printable(excerpt(text, LONGEST_LINE));
}

export function fit(line: string, columns: number): string {
  return cliTruncate(line, columns);
}

/** Exactly as wide as `columns`. */
export function pad(line: string, columns: number): string {
  const fitted = fit(line, columns);
  return fitted + " ".repeat(Math.max(0, columns - stringWidth(fitted)));
}

export function wrap(text: string, columns: number): string[] {
  return wrapAnsi(text.replaceAll("\t", "    "), columns, { hard: true, trim: false }).split("\n");
}
