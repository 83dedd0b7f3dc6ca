/**
 * `chart`: a Vega-Lite spec as SVG, which Python then saves.
 * @module
 */

import { z } from "zod";
import { defineOperation, Mistake, type Operations } from "../../core/operations/operation.ts";
import { Engine } from "../engine.ts";
import type { HelperSetup } from "../setup.ts";

const MAX_SPEC_LENGTH = 20_000_000;

export default function operations(setup: HelperSetup): Operations {
  const engine = new Engine("helpers/chart", setup);
  const chart = defineOperation({
    schema: z.object({
      spec: z.string().max(MAX_SPEC_LENGTH, "The spec is over 20 MB: aggregate its rows first"),
    }),
    async run(request, { agent, signal }) {
      if (agent.handover) {
        throw new Mistake("only the root agent's files reach the user. Return the data with FINAL");
      }
      const { json } = await engine.ask(request, signal).catch((error) => {
        throw /out of memory/i.test(error.message) ? new Error("it needs too much memory") : error;
      });
      return json;
    },
  });
  return { chart };
}
