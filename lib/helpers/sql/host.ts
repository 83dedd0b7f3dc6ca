/**
 * `sql`, and what the first look says of a table.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import type { HelperSetup } from "../setup.ts";
import { outlineOfParquet, outlinesOf } from "./outline.ts";
import { Sql } from "./sql.ts";

const file = z.int().nonnegative();

export default function operations(setup: HelperSetup): Operations {
  const { catalog } = setup;
  const database = new Sql(setup);
  return {
    tables: defineOperation({
      schema: z.object({ query: z.string() }),
      isTimed: true,
      run: ({ query }, { signal }) => database.tablesOf(query, signal),
    }),
    sql: defineOperation({
      schema: z.object({
        query: z.string(),
        tables: z.array(z.union([
          z.object({
            name: z.string(),
            files: z.array(file),
            sheet: z.string().nullable(),
            isGlob: z.boolean(),
          }),
          z.object({ name: z.string(), rows: z.string() }),
        ])),
      }),
      isTimed: true,
      async run(request, scope) {
        const files = request.tables.flatMap((table) => "files" in table ? table.files : []);
        const { json, notes } = await catalog.read(
          files,
          { scope, use: "table" },
          (opened) => database.run(request, opened, scope.signal),
        );
        for (const note of notes) scope.warn(`Note: ${note}.`);
        return json;
      },
    }),
    outline: defineOperation({
      schema: z.object({ file }),
      async run({ file }, { signal }) {
        const content = await catalog.open(file);
        if (content.format.table !== "parquet") {
          return JSON.stringify(content.problem ? [] : outlinesOf(content));
        }
        const tables = [{ name: "t", files: [file], sheet: null, isGlob: false }];
        const { json } = await database.run({ query: "DESCRIBE t", tables }, [content], signal);
        return JSON.stringify([outlineOfParquet(JSON.parse(json))]);
      },
    }),
  };
}
