/**
 * `history`: the commits that touched some input files.
 * @module
 */

import { z } from "zod";
import { defineOperation } from "./operation.ts";

const text = z.string().regex(/^[^\0]*$/).max(1000).nullable();

export const history = defineOperation({
  schema: z.object({
    files: z.array(z.int().nonnegative()),
    since: text,
    grep: text,
    patch: z.boolean(),
    limit: z.int().positive().nullable(),
  }),
  identity: (request) => [JSON.stringify(request)],
  // A resume must see the same history, although there may be new commits by then.
  recordAs: () => "history",
  run: async (request, { run, signal }) => JSON.stringify(await run.files.history(request, signal)),
});
