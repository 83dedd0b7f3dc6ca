/**
 * `sql`, `table`, and what the first look says of a table.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { clip } from "../../core/text.ts";
import type { HelperSetup } from "../setup.ts";
import { type Outline, outlineOfParquet, outlinesOf } from "./outline.ts";
import { Sql, sqlRequest } from "./sql.ts";

/** A loop of queries must not fill the log. */
const MAX_LOGGED_QUERIES = 200;
const MAX_LOGGED_LENGTH = 4000;

export default function operations(setup: HelperSetup): Operations {
  const { catalog } = setup;
  const database = new Sql(setup);
  let queries = 0;

  async function outlinesOfFile(
    file: number,
    bytes: number,
    signal: AbortSignal,
  ): Promise<Outline[]> {
    const opened = await catalog.open(file);
    if (opened.format.table !== "parquet") {
      return opened.problem ? [] : outlinesOf(await database.parts.all(opened), bytes);
    }
    const tables = [{ name: "t", files: [file], sheet: null, isGlob: false }];
    const { json } = await database.run({ query: "DESCRIBE t", tables }, [opened], signal);
    return [outlineOfParquet(JSON.parse(json))];
  }

  return {
    tables: defineOperation({
      schema: z.object({ query: z.string() }),
      isTimed: true,
      run: ({ query }, { signal }) => database.tablesOf(query, signal),
    }),
    sql: defineOperation({
      schema: sqlRequest,
      isTimed: true,
      async run(request, scope) {
        const { query, tables } = request;
        const { json, notes, count, start } = await catalog.read(
          tables.flatMap((table) => "files" in table ? table.files : []),
          { scope, use: "table" },
          (opened) => database.run(request, opened, scope.signal),
        );
        for (const note of notes) scope.warn(`Note: ${note}.`);
        if (query === undefined) return json;
        if (++queries <= MAX_LOGGED_QUERIES) {
          scope.emit({
            event_type: "query",
            sql: clip(query, MAX_LOGGED_LENGTH),
            tables: tables.map(({ name }) => name),
            guesses: notes,
            count,
            rows: `[${
              start.filter((_, n) => start.slice(0, n + 1).join().length < MAX_LOGGED_LENGTH)
            }]`,
            ...queries === MAX_LOGGED_QUERIES && { isLastLogged: true },
          });
        }
        return json;
      },
    }),
    outlines: defineOperation({
      schema: z.object({ files: z.array(z.int().nonnegative()), bytes: z.int().positive() }),
      async run({ files, bytes }, { signal }) {
        // A file that cannot be made out gets no line here. A query on it says why.
        const each = files.map((file) => outlinesOfFile(file, bytes, signal).catch(() => []));
        return JSON.stringify(await Promise.all(each));
      },
    }),
  };
}
