/**
 * `patterns`: groups log lines by shape. Python sends its lines a block at a time, and at the end
 * has the blocks' templates merged. It is done here because V8 runs a pattern many times faster.
 * @module
 */

import { z } from "zod";
import { groupLines, mergeTemplates } from "../log_shapes.ts";
import { defineOperation } from "./operation.ts";

/** Replies with each template, and the numbers of its lines. */
export const groupBlock = defineOperation({
  schema: z.object({ text: z.string() }),
  identity: () => [],
  run: ({ text }) => Promise.resolve(JSON.stringify([...groupLines(text)])),
});

/** Replies with the final template of each. */
export const mergeBlocks = defineOperation({
  schema: z.object({ templates: z.array(z.string()) }),
  identity: () => [],
  run: ({ templates }) => Promise.resolve(JSON.stringify(mergeTemplates(templates))),
});
