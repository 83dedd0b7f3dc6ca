/**
 * `search`, `page` and `sql`, and what they and the first look ask along the way. None is recorded:
 * the files cannot change, so a replay gets the same again.
 * @module
 */

import { z } from "zod";
import type { Findings } from "../engines.ts";
import { fileWant } from "../gaps.ts";
import type { JsonText } from "../repl.ts";
import { defineOperation, type Operation, type Scope } from "./operation.ts";

const count = z.int().nonnegative();
const files = z.array(count);

function onFiles<Request>(
  schema: z.ZodType<Request>,
  run: Operation<Request>["run"],
): Operation<Request> {
  return defineOperation({ schema, identity: () => [], run });
}

/** Opens and closes the gaps of the files, and passes on the notes. */
function settle({ json, whole, unread, notes }: Findings<string>, scope: Scope): JsonText {
  const { run: { gaps }, agent: { place: { run_id } } } = scope;
  for (const name of whole) gaps.supply(run_id, fileWant(name));
  for (const { file, problem } of unread) gaps.open(run_id, fileWant(file), { reason: problem });
  for (const note of notes) scope.warn(`Note: ${note}.`);
  return json;
}

export const ENGINE_OPERATIONS = {
  prepare: onFiles(z.object({ files }), async (request, { run, signal }) => {
    await run.files.prepare(request, signal);
    return "null";
  }),
  search: onFiles(
    z.object({
      pattern: z.string(),
      files,
      caseSensitive: z.boolean(),
      around: count.max(1000),
      limit: count.nullable(),
    }),
    async (request, scope) => settle(await scope.run.files.search(request, scope.signal), scope),
  ),
  page: onFiles(
    z.object({ file: count, page: z.union([z.int(), z.string()]) }),
    async (request, scope) => settle(await scope.run.files.page(request, scope.signal), scope),
  ),
  tables: onFiles(
    z.object({ query: z.string() }),
    (request, { run, signal }) => run.files.tablesOf(request, signal),
  ),
  sql: onFiles(
    z.object({
      query: z.string(),
      tables: z.array(z.union([
        z.object({ name: z.string(), files, sheet: z.string().nullable(), isGlob: z.boolean() }),
        z.object({ name: z.string(), rows: z.string() }),
      ])),
    }),
    // As a string, which Python parses in a way that keeps long decimals.
    async (request, scope) =>
      JSON.stringify(settle(await scope.run.files.sql(request, scope.signal), scope)),
  ),
  outline: onFiles(
    z.object({ file: count }),
    (request, { run, signal }) => run.files.outline(request, signal),
  ),
};
