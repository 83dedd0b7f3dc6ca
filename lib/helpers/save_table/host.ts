/**
 * `save_table`: the sources behind markers, and the files that take a library to write.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { sourceOf } from "../../core/sources.ts";
import { patternOf } from "../cite/quote.ts";
import { Engine } from "../engine.ts";
import { Ripgrep } from "../search/ripgrep.ts";
import type { HelperSetup } from "../setup.ts";

const SQL_TYPE = /^(BIGINT|DOUBLE|DECIMAL\(38,\d+\)|BOOLEAN|DATE|TIMESTAMP(TZ)?|VARCHAR)$/;

export default function operations(setup: HelperSetup): Operations {
  const engine = new Engine("helpers/save_table", setup);
  const write = async (order: object, signal: AbortSignal): Promise<string> =>
    (await engine.ask({ ...order, folder: setup.folder }, signal)).json;
  return {
    sources: defineOperation({
      schema: z.object({
        markers: z.array(z.int()).transform((numbers) => new Set(numbers)),
        /** Each ends in a marker. If the input has one of them, the markers are its own text. */
        phrases: z.array(z.string().regex(/\S/)),
      }),
      async run({ markers, phrases }, { run, signal }) {
        const cited = run.ledger.citations.filter(({ n }) => markers.has(n));
        const isData = cited.length < markers.size || await isInInput(phrases, setup, signal);
        return JSON.stringify(isData ? [] : cited.map(sourceOf));
      },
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

async function isInInput(
  phrases: string[],
  setup: HelperSetup,
  signal: AbortSignal,
): Promise<boolean> {
  if (phrases.length === 0) return false;
  const { catalog } = setup;
  const files = await Promise.all(catalog.used.map((file) => catalog.open(file)));
  const regex = phrases.map((phrase) => patternOf(phrase, { hyphenated: false })).join("|");
  const found = await new Ripgrep(setup, { regex, multiline: true, caseSensitive: true }, signal)
    .find(await catalog.textsFor(files, { text: phrases.join() }), 1);
  return found.size > 0;
}
