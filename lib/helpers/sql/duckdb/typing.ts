/**
 * Turns columns of text into typed ones. Types come from a sample, and each value is checked as it
 * is read: one that does not fit stops the query, which runs again with a wider type.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { Columns, type Locale, quote } from "../tables/columns.ts";
import { type Kind, TEXT } from "../tables/kind.ts";
import { identifier, literal } from "../tables/quoting.ts";
import { MISSING } from "../tables/shapes.ts";
import type { Guess } from "../tables/table.ts";
import { type ParsedQuery, uses } from "./guard.ts";
import { rowsFrom } from "./rows.ts";

/** Separates the fields in the error that a value of the wrong type raises. */
const FIELD = "\x1e";
const PROBED_VALUES = 5000;
const IS_NUMBER = /^(BIGINT|HUGEINT|DECIMAL|DOUBLE)/;

export class Typing {
  readonly #id = crypto.randomUUID();
  /** Files that write numbers and dates alike share one pool. */
  readonly #pools = new Map<string, Columns>();
  readonly #probed = new Set<string>();

  poolFor(locale: Locale): Columns {
    return this.#pools.getOrInsertComputed(keyOf(locale), () => new Columns(locale));
  }

  /** By name. Where the files disagree on what a column is, it is text in all of them. */
  kinds(): Map<string, Kind> {
    const pools = [...this.#pools.values()];
    const names = new Map(
      pools.flatMap((it) => it.names()).map((name) => [name.toLowerCase(), name]),
    );
    return new Map(
      names.values().map((name) => [
        name,
        commonKind(pools.flatMap((pool) => pool.kindOf(name) ?? [])),
      ]),
    );
  }

  /** Looks further than the sample where that has no value, or could be read in two ways. */
  async probe(
    connection: DuckDBConnection,
    pool: Columns,
    select: string,
    reading: ParsedQuery,
  ): Promise<void> {
    for (const name of pool.names()) {
      const key = keyOf(pool.locale) + name;
      const kind = pool.kindOf(name);
      if (!kind || kind.isAmbiguous) {
        if (!uses(reading, name) || this.#probed.has(key)) continue;
        const cell = `trim(${identifier(name)})`;
        const query =
          `SELECT DISTINCT ${cell} FROM (${select}) ORDER BY hash(${cell}) LIMIT ${PROBED_VALUES}`;
        pool.add(name, (await rowsFrom(connection, query)).flat());
        this.#probed.add(key);
      }
    }
  }

  /** `select` gives the pool's columns as text. `text` cleans one that stays so. */
  typed(pool: Columns, select: string, text = (cell: string): string => cell): string {
    const common = new Map(this.kinds().entries().map(([name, it]) => [name.toLowerCase(), it]));
    const columns = pool.names().map((name) => {
      const { type } = common.get(name.toLowerCase())!;
      const [cell, kind] = [identifier(name), pool.kindOf(name)];
      if (type === TEXT.type) return `${text(cell)} AS ${cell}`;
      const matches = (pattern: string): string =>
        `regexp_full_match(${cell}, ${literal(String.raw`[\s\xa0]*(${pattern})[\s\xa0]*`)})`;
      const absent = [`(?i:${MISSING})`, ...kind?.unfit?.map((it) => `\\Q${it}\\E`) ?? []];
      const where = literal([this.#id, keyOf(pool.locale), name, ""].join(FIELD));
      const misfit = `CASE WHEN NOT ${matches(absent.join("|"))} ` +
        `THEN error(${where} || ${cell} || '${FIELD}') END`;
      const value = kind
        ? `CASE WHEN ${matches(kind.pattern!)} THEN ${kind.convert!(cell)} END`
        : "NULL";
      return `coalesce(${value}, ${misfit})::${type} AS ${cell}`;
    });
    return columns.length > 0 ? `SELECT * REPLACE (${columns}) FROM (${select})` : select;
  }

  /** Whether the error is that of a value of this table, which now has room for it. */
  widen(error: string): boolean {
    const [, pool, name, value] = error.split(this.#id)[1]?.split(FIELD) ?? [];
    if (value !== undefined) this.#pools.get(pool!)!.widen(name!, value.trim());
    return value !== undefined;
  }

  guesses(): Guess[] {
    return [...this.kinds()].flatMap(([column, { doubt, isAmbiguous, unfit, flagged, unit }]) =>
      [
        doubt && { kind: isAmbiguous ? "ambiguous" : "text", text: `is text, because ${doubt}` },
        unfit && { kind: "unfit", text: `is NULL where its cell has ${quote(unfit)}` },
        flagged && { kind: "flagged", text: `is read without the marks in ${quote(flagged)}` },
        unit === "%" && { kind: "percent", text: "is in percent: 7% is 7, not 0.07" },
      ].filter((guess) => !!guess).map((guess) => ({ ...guess, column, isOfType: true }))
    );
  }
}

function keyOf({ mark, order }: Locale): string {
  return `${mark} ${order} `;
}

function commonKind(kinds: Kind[]): Kind {
  if (kinds.length < 2) return kinds[0] ?? TEXT;
  const types = [...new Set(kinds.map(({ type }) => type))];
  const units = [...new Set(kinds.flatMap(({ unit }) => unit ?? []))];
  const doubtful = kinds.find(({ doubt }) => doubt);
  if (doubtful || types.join() === TEXT.type) return doubtful ?? TEXT;
  if (units.length > 1) return { ...TEXT, doubt: `its files have the units ${quote(units)}` };
  const type = widest(types);
  if (!type) return { ...TEXT, doubt: `its files hold ${types.join(" and ")} in it` };
  const all = (key: "unfit" | "flagged"): string[] | undefined =>
    kinds.some((kind) => kind[key])
      ? [...new Set(kinds.flatMap((kind) => kind[key] ?? []))]
      : undefined;
  return { type, unit: units[0], unfit: all("unfit"), flagged: all("flagged") };
}

/** Left to itself, DuckDB would round to the smaller of two scales. */
function widest(types: string[]): string | undefined {
  if (types.length === 1) return types[0];
  if (types.every((type) => type === "DATE" || type === "TIMESTAMP")) return "TIMESTAMP";
  if (!types.every((type) => IS_NUMBER.test(type))) return undefined;
  if (types.includes("DOUBLE")) return "DOUBLE";
  const scale = Math.max(...types.map((type) => Number(type.match(/,(\d+)/)?.[1] ?? 0)));
  return scale > 0 ? `DECIMAL(38,${scale})` : "HUGEINT";
}
