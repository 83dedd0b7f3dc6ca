/**
 * Python reports each `llm_estimate` that rests on a sample, so that the user is told of it
 * whatever the model writes.
 * @module
 */

import { z } from "zod";
import { excerpt, formatCount } from "../../core/text.ts";
import { digestOf } from "../../core/operations/keys.ts";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";

const INSTRUCTION_LENGTH = 80;

export default function operations(): Operations {
  const estimate = defineOperation({
    schema: z.object({
      instruction: z.string(),
      total: z.int(),
      sampled: z.int(),
      /** The widest half of any interval, as a share of the total. */
      margin: z.number(),
      /** Items from all over the list, which tell it from another. */
      examples: z.array(z.string()),
    }),
    identity: ({ instruction }) => [instruction],
    run(
      { instruction, total, sampled, margin, examples },
      { run: { gaps, mask }, agent: { place }, emit },
    ) {
      const text =
        `The counts for "${excerpt(mask.hide(instruction), INSTRUCTION_LENGTH)}" are an ` +
        `estimate from a random sample of ${formatCount(sampled)} of ${
          formatCount(total)
        } items: ` +
        `within ${(100 * margin).toFixed(1)} points at 95% confidence. ` +
        "That covers the sampling, not the model's mistakes";
      emit({ event_type: "caveat", text });
      // It takes the place of a map that was refused with the same instruction and items.
      const subject = digestOf(instruction);
      const refused = gaps.of(place.run_id).filter((gap) => gap.limit);
      const same = refused.filter((gap) =>
        gap.subject.endsWith(subject) && gap.count! <= total &&
        (!gap.parts || examples.some((item) => gap.parts!.has(item)))
      );
      for (const gap of same) gaps.close(gap, place.run_id);
      return Promise.resolve("null");
    },
  });
  return { estimate };
}
