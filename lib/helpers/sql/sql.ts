/**
 * Finds the files and sheets behind a query's tables, and has the SQL process run it.
 * @module
 */

import { basename } from "node:path";
import { z } from "zod";
import type { JsonText } from "../../core/repl.ts";
import type { OpenFile } from "../../files/file.ts";
import { Engine } from "../engine.ts";
import type { HelperSetup } from "../setup.ts";
import type { Facts, Order, Table, TablePart } from "./duckdb/protocol.ts";
import { isSheet, Parts } from "./parts.ts";
import { literal } from "./tables/quoting.ts";

const file = z.int().nonnegative();
const row = z.int().positive();
const sheet = z.string().nullable();

const inputTable = z.object({
  name: z.string(),
  files: z.array(file),
  sheet,
  isGlob: z.boolean(),
  pick: z.union([row, z.literal("cells")]).nullish(),
  /** The latest comes last. */
  overrules: z.array(z.object({
    file,
    sheet,
    header: z.array(row).nullish(),
    rows: z.tuple([row, row]).nullish(),
  })).optional(),
});

export const sqlRequest = z.object({
  /** With none, it asks for a description of the one table. */
  query: z.string().optional(),
  /** Files of the input, or rows that code has built, as JSONL. */
  tables: z.array(z.union([inputTable, z.object({ name: z.string(), rows: z.string() })])),
});

export class Sql {
  readonly parts: Parts;
  readonly #setup: HelperSetup;
  readonly #process: Engine<Order, Facts>;

  constructor(setup: HelperSetup) {
    this.#setup = setup;
    this.parts = new Parts(setup);
    this.#process = new Engine("helpers/sql/duckdb", setup);
  }

  /** The names of the tables that a query reads. */
  async tablesOf(query: string, signal: AbortSignal): Promise<string> {
    return (await this.#process.ask({ query }, signal)).json;
  }

  /** `opened` has the files of all the tables. */
  async run(
    request: z.infer<typeof sqlRequest>,
    opened: OpenFile[],
    signal: AbortSignal,
  ): Promise<Facts & { json: JsonText }> {
    const { folder, limits: { maxMemoryMb } } = this.#setup;
    using written = new DisposableStack();
    const byNumber = new Map(opened.map((each) => [each.file, each]));
    const tables: Table[] = [];
    for (const table of request.tables) {
      const { name } = table;
      if ("rows" in table) {
        const span = this.parts.write(table.rows);
        written.defer(() => Deno.removeSync(span.path));
        tables.push({
          name,
          parts: [{ ...span, name: basename(span.path), format: "json" }],
          isGlob: false,
        });
      } else {
        const parts = await this.#partsOf(table, table.files.map((file) => byNumber.get(file)!));
        tables.push({ name, parts, isGlob: table.isGlob, pick: table.pick ?? undefined });
      }
    }
    return await this.#process.ask({ query: request.query, tables, folder, maxMemoryMb }, signal);
  }

  async #partsOf(table: z.infer<typeof inputTable>, files: OpenFile[]): Promise<TablePart[]> {
    const readable = files.filter(({ problem, format }) => !problem || format.table === "parquet")
      // In a glob, an empty file is one with no rows.
      .filter(({ end }) => end > 0 || !table.isGlob);
    if (readable.length === 0) {
      throw new Error(
        `${literal(table.name)} cannot be read: ${files[0]?.problem ?? "it is empty"}.`,
      );
    }
    const overrules = Map.groupBy(table.overrules ?? [], ({ file }) => file);
    return await Promise.all(readable.map(async (opened) => {
      const part = await this.parts.one(opened, table.sheet);
      const said = overrules.get(opened.file)?.findLast(({ sheet }) =>
        !sheet || isSheet(part, sheet)
      );
      if (!said?.header && !said?.rows) return part;
      if (part.format === "json" || part.format === "parquet") {
        throw new Error(`${part.name} names its own columns, so it takes no header or rows.`);
      }
      return {
        ...part,
        overrule: { header: said.header ?? undefined, rows: said.rows ?? undefined },
      };
    }));
  }
}
