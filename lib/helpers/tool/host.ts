/**
 * A call of something that the user has added: `http`, `function:NAME` or `mcp:SERVER`.
 * @module
 */

import { z } from "zod";
import { promptsIn } from "../../core/prompts.ts";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import prompts from "./prompt.md" with { type: "text" };

const prompt = promptsIn(prompts);

export default function operations(): Operations {
  const tool = defineOperation({
    schema: z.object({ tool: z.string(), input: z.string() }),
    identity: ({ tool, input }) => [tool, input],
    recordAs: ({ tool }) => tool,
    async run({ tool: name, input }, { agent: { tools }, run, signal }) {
      const tool = tools.get(name);
      if (!tool && name === "http") throw new Error("No host may be reached without --allow-hosts");
      if (!tool) throw new Error(prompt("no_tool", { name, names: [...tools.keys()].join(", ") }));
      using _slot = await run.toolSlots.take(signal);
      return await tool.call(input, signal);
    },
  });
  return { tool };
}
