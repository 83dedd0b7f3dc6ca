/**
 * `patterns`: groups log lines by shape. Python sends its lines a block at a time, and at the end
 * has the blocks' templates merged. It is done here because V8 runs a pattern many times faster.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { connect, startWorker } from "../../os/threads.ts";
import type { HelperSetup } from "../setup.ts";
import type * as shapes from "./shapes.ts";

export default function operations({ opened }: HelperSetup): Operations {
  // In a thread, so that a large log does not freeze the live view.
  const thread = startWorker(new URL("./shapes.ts", import.meta.url), {});
  opened.defer(() => thread.terminate());
  const { groupLines, mergeTemplates } = connect<typeof shapes, object>(thread, {});
  return {
    /** Replies with each template, and the numbers of its lines. */
    group_block: defineOperation({
      schema: z.object({ text: z.string() }),
      run: async ({ text }) => JSON.stringify([...await groupLines(text)]),
    }),
    /** Replies with the final template of each. */
    merge_blocks: defineOperation({
      schema: z.object({ templates: z.array(z.string()) }),
      run: async ({ templates }) => JSON.stringify(await mergeTemplates(templates)),
    }),
  };
}
