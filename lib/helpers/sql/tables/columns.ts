/**
 * The values seen so far in each column of a table, and the types that follow from them.
 * @module
 */

import { type DecimalMark, type Kind, kindOf, markOf, TEXT } from "./kinds.ts";

/** A value that this leaves out is still checked when a query reads it. */
const MAX_VALUES = 20_000;

export class Columns {
  readonly #values = new Map<string, Set<string>>();
  /** To DuckDB, one file's `Pid` and another's `PID` are one column. */
  readonly #spellings = new Map<string, string>();
  readonly #keptAsText = new Map<string, Kind>();
  /** What the format suggests. It settles 1.250 only if no column says otherwise. */
  usualMark?: DecimalMark;

  add(names: string[], records: Iterable<string[]>): void {
    const sets = names.map((name) => this.#spellings.getOrInsert(name.toLowerCase(), name))
      .map((name) => this.#values.getOrInsertComputed(name, () => new Set()));
    for (const record of records) {
      sets.forEach((set, n) => set.size < MAX_VALUES && set.add(record[n]!));
    }
  }

  /** Takes in a value that did not fit its column's type. */
  widen(name: string, value: string): void {
    const values = this.#values.get(name)!;
    // It has the right form, then, and no meaning: 2026-02-30.
    if (values.has(value)) {
      this.#keptAsText.set(name, { ...TEXT, doubt: `it holds '${value.slice(0, 40)}'` });
    }
    values.add(value);
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  valuesOf(name: string): ReadonlySet<string> {
    return this.#values.get(name)!;
  }

  kinds(): Map<string, Kind> {
    const marks = new Set([this.usualMark, ...this.#values.values().map(markOf)].filter(Boolean));
    const mark = marks.size === 1 ? [...marks][0] : undefined;
    return new Map(
      this.#values.entries().map(([name, values]) => [
        name,
        this.#keptAsText.get(name) ?? kindOf(values, mark),
      ]),
    );
  }
}

/** With commas between cells, 1.250 is a decimal, as it is in a sheet. */
export function usualMarkOf(delimiter: string, isSheet: boolean): DecimalMark | undefined {
  return isSheet || delimiter === "," ? "." : undefined;
}
