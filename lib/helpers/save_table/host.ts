/**
 * `save_table`: the sources behind markers, and the files that take a library to write.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { sourceOf } from "../../core/sources.ts";
import { Engine } from "../engine.ts";
import type { HelperSetup } from "../setup.ts";

const SQL_TYPE = /^(BIGINT|DOUBLE|DECIMAL\(38,\d+\)|BOOLEAN|DATE|TIMESTAMP(TZ)?|VARCHAR)$/;

export default function operations(setup: HelperSetup): Operations {
  const engine = new Engine("helpers/save_table", setup);
  const write = async (order: object, signal: AbortSignal): Promise<string> =>
    (await engine.ask({ ...order, folder: setup.folder }, signal)).json;
  return {
    sources: defineOperation({
      schema: z.object({ markers: z.array(z.int()).transform((numbers) => new Set(numbers)) }),
      run: ({ markers }, { run }) =>
        Promise.resolve(
          JSON.stringify(run.ledger.citations.filter(({ n }) => markers.has(n)).map(sourceOf)),
        ),
    }),
    workbook: defineOperation({
      schema: z.object({ sheets: z.string() }),
      run: (order, { signal }) => write(order, signal),
    }),
    parquet: defineOperation({
      schema: z.object({
        columns: z.array(
          z.object({ name: z.string(), type: z.string().regex(SQL_TYPE), values: z.string() }),
        ),
      }),
      run: (order, { signal }) => write(order, signal),
    }),
  };
}
