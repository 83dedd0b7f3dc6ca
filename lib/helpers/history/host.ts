/**
 * `history`: the commits that touched some input files.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import type { HelperSetup } from "../setup.ts";
import { historyOf } from "./commits.ts";

const text = z.string().regex(/^[^\0]*$/).max(1000).nullable();

export default function operations(
  { catalog: { files, sources }, folder }: HelperSetup,
): Operations {
  const history = defineOperation({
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
    async run(request, { signal }) {
      // What came out of an archive has no history, wherever the temp folder lies.
      const own = new Set(sources.map(({ path }) => path));
      const wanted = request.files.flatMap((file) => files[file] ?? []).filter(({ path }) =>
        own.has(path)
      );
      return JSON.stringify(await historyOf(wanted, request, { folder, signal }));
    },
  });
  return { history };
}
