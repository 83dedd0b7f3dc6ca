/**
 * `chart`: a Vega-Lite spec as SVG, which Python then saves.
 * @module
 */

import { z } from "zod";
import { defineOperation, Mistake } from "./operation.ts";

const MAX_SPEC_LENGTH = 20_000_000;

export const chart = defineOperation({
  schema: z.object({
    spec: z.string().max(MAX_SPEC_LENGTH, "The spec is over 20 MB: aggregate its rows first"),
  }),
  identity: () => [],
  async run(request, { run, agent, signal }) {
    if (agent.handover) {
      throw new Mistake("only the root agent's files reach the user. Return the data with FINAL");
    }
    return JSON.stringify(await run.files.chart(request, signal));
  },
});
