/**
 * The values seen so far in each column of a table, and the types that follow from them. A column
 * that could mean two things stays text.
 * @module
 */

import { excerpt, listOf } from "../../../core/text.ts";
import { dateKind, type DateOrder, orderOf } from "./dates.ts";
import { cast, type Kind, TEXT } from "./kind.ts";
import { flaggedKind, markOf, numberKind } from "./numbers.ts";
import { literal } from "./quoting.ts";
import {
  type DecimalMark,
  IS_MARKER,
  IS_MISSING,
  isTyped,
  shapeOf,
  withoutFlags,
} from "./shapes.ts";

/** How a file writes its numbers and dates, as far as that is known. */
export interface Locale {
  mark?: DecimalMark;
  order?: DateOrder;
}

/** Each value, and how often it was seen. */
type Tally = Map<string, number>;

/** A value that this leaves out is still checked when a query reads it. */
const MAX_VALUES = 20_000;
/** More words than this among its figures make a column text. */
const MAX_UNFIT_WORDS = 5;

export class Columns {
  readonly #tallies = new Map<string, Tally>();
  /** To DuckDB, one file's `Pid` and another's `PID` are one column. */
  readonly #spellings = new Map<string, string>();
  readonly #kinds = new Map<string, Kind>();

  /** `locale` settles 1.250 and 03/04/2026 where a column's own values do not. */
  constructor(readonly locale: Locale = {}) {}

  add(column: string, values: Iterable<string | undefined>): void {
    const name = this.#spellings.getOrInsert(column.toLowerCase(), column);
    const tally = this.#tallies.getOrInsertComputed(name, () => new Map());
    for (const value of values) {
      if (!value) continue;
      const count = tally.get(value);
      if (count || tally.size < MAX_VALUES) tally.set(value, (count ?? 0) + 1);
    }
    this.#kinds.delete(name);
  }

  /** Takes in a value that did not fit its column's type. */
  widen(name: string, value: string): void {
    const tally = this.#tallies.get(name)!;
    this.#kinds.delete(name);
    // The value has the right form but no meaning, such as 2026-02-30.
    if (tally.has(value)) this.#kinds.set(name, { ...TEXT, doubt: `it holds ${quote([value])}` });
    else tally.set(value, 1);
  }

  names(): string[] {
    return [...this.#tallies.keys()];
  }

  /** Undefined while it has shown no value. */
  kindOf(column: string): Kind | undefined {
    const name = this.#spellings.get(column.toLowerCase())!;
    const tally = this.#tallies.get(name);
    if (!tally?.keys().some((value) => !IS_MISSING.test(value))) return undefined;
    return this.#kinds.getOrInsertComputed(name, () => kindOf(tally, this.locale));
  }
}

/** What the columns agree on. `usualMark` is what the format suggests. */
export function localeOf(columns: (string | undefined)[][], usualMark?: DecimalMark): Locale {
  const figures = columns.map((cells) =>
    [...new Set(cells)].filter((cell) => /\d/.test(cell ?? "")) as string[]
  );
  const agreed = <T>(all: (T | undefined)[]): T | undefined => {
    const found = new Set(all.filter(Boolean));
    return found.size === 1 ? [...found][0] : undefined;
  };
  return {
    mark: agreed([usualMark, ...figures.map(markOf)]),
    order: agreed(figures.map(orderOf)),
  };
}

export function quote(values: string[]): string {
  return listOf(values.map((value, n) => n < 4 ? literal(excerpt(value, 30)) : ""), 4);
}

function kindOf(tally: Tally, { mark, order }: Locale): Kind {
  const values = [...tally.keys()].filter((value) => !IS_MISSING.test(value));
  if (values.every((value) => /^(true|false)$/i.test(value))) {
    return cast("BOOLEAN", "(?i:true|false)");
  }
  const cellsOf = (values: string[]): number => values.reduce((sum, it) => sum + tally.get(it)!, 0);
  const unfit = values.filter((value) => !/\p{Nd}/u.test(value) || IS_MARKER.test(value));
  const words = unfit.filter((value) => !IS_MARKER.test(value));
  const figures = values.filter((value) => /\p{Nd}/u.test(value) && !IS_MARKER.test(value));
  if (figures.length === 0 || cellsOf(words) >= cellsOf(figures)) return TEXT;

  // Among years or codes of one length, a word such as "Change" or "DD" is a value too.
  const areLabels = words.length > 0 && figures.every((value) => shapeOf(value) === "year") &&
    cellsOf(words) > cellsOf(figures) / 4;
  const codes = figures.filter((value) =>
    /^\d{6,}$/.test(value) && value.length === figures[0]!.length
  );
  const areCodes = words.length > 0 && codes.length >= 0.8 * figures.length;
  if (areLabels || areCodes) return textKind(values, cellsOf);
  const kind = dateKind(figures, order) ?? numberKind(figures, mark) ?? flaggedKind(figures, mark);
  if (kind?.pattern && words.length <= MAX_UNFIT_WORDS) {
    return unfit.length ? { ...kind, unfit } : kind;
  }
  if (kind && !kind.pattern) return kind;
  return textKind(values, cellsOf);
}

/** Names the cells that keep a column of figures from being typed. */
function textKind(values: string[], cellsOf: (values: string[]) => number): Kind {
  const others = values.filter((value) => !isTyped(shapeOf(value)));
  if (others.length > 0 && cellsOf(others) < cellsOf(values) / 2) {
    return { ...TEXT, doubt: `it holds ${quote(others)} among its figures` };
  }
  // Codes such as 0123 or 555-0199 are text, and nobody expects otherwise.
  const isMeasure = (value: string): boolean => /^[-+]?\d[\d.,]*\s[\p{L}°]{1,3}$/u.test(value);
  const isAmount = (value: string): boolean =>
    /\p{Sc}|%|\d[.,]\d|\d\/\d|\s[A-Z]{3}$/u.test(value) || withoutFlags(value) !== value;
  const areFigures = others.length === 0 ? values.some(isAmount) : others.every(isMeasure);
  if (!areFigures || values.every((value) => /^\d+(\.\d+){2,}$/.test(value))) return TEXT;
  const forms = Map.groupBy(values, (value) => value.replace(/\d+/g, "0").replace(/^-/, ""));
  const examples = [...forms.values()].map(([first]) => first!);
  return { ...TEXT, doubt: `its figures have units, or differ in form: ${quote(examples)}` };
}
