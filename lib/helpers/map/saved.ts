/**
 * `saved_map`: the instruction and schema of a map in the cache, so that the model need not copy
 * them letter for letter.
 * @module
 */

import { z } from "zod";
import { defineOperation } from "../../core/operations/operation.ts";

export const savedMap = defineOperation({
  schema: z.object({ id: z.string() }),
  identity: ({ id }) => [id],
  // The cache may have been cleared by the time of a resume.
  recordAs: () => "saved_map",
  run({ id }, { run: { savedMaps } }) {
    const found = savedMaps.find((saved) => saved.id === id);
    if (!found) throw new Error(`There is no saved map ${id}. Write the instruction yourself.`);
    return Promise.resolve(`[${JSON.stringify(found.instruction)},${found.schema}]`);
  },
});
