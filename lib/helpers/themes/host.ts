/**
 * `llm_themes`: its prompts, and the question to the user. Python does the rest through `llm_map`.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { promptsIn } from "../../core/prompts.ts";
import { forecastBySize } from "../map/packs.ts";
import prompts from "./prompt.md" with { type: "text" };

const prompt = promptsIn(prompts);

export default function operations(): Operations {
  return {
    prompt: defineOperation({
      schema: z.object({
        name: z.string(),
        values: z.record(z.string(), z.string().or(z.number())),
      }),
      run: ({ name, values }) => Promise.resolve(JSON.stringify(prompt(name, values))),
    }),
    /** Replies with the change that the user wants, or with an empty text. */
    confirm: defineOperation({
      schema: z.object({
        themes: z.array(z.object({ name: z.string(), definition: z.string() })),
        /** Of the distinct items that the model will read. */
        count: z.int().positive(),
        meanLength: z.number().nonnegative(),
      }),
      identity: ({ themes }) => [JSON.stringify(themes)],
      recordAs: () => "the user's reply",
      async run({ themes, count, meanLength }, { run, agent }) {
        const forecast = forecastBySize(count, meanLength, JSON.stringify(themes));
        const needs = run.calls.budget.needsOf(run.sub.name, forecast);
        const change = !agent.handover &&
          await run.approve?.({ needs, limits: {}, themes: run.mask.hide(themes) });
        return JSON.stringify(typeof change === "string" ? change : "");
      },
    }),
  };
}
