/**
 * `llm_query`: a child agent with a REPL of its own.
 * @module
 */

import { z } from "zod";
import { promptsIn } from "../../core/prompts.ts";
import type { Assignment, LoopSettings, Tools } from "../../core/run.ts";
import { traitsOfPacked } from "../../files/traits.ts";
import { digestOf, lengthOf } from "../../core/operations/keys.ts";
import { defineOperation, Mistake, type Operations } from "../../core/operations/operation.ts";
import { checkOfRequest } from "../../core/operations/schemas.ts";
import prompts from "./prompt.md" with { type: "text" };

const prompt = promptsIn(prompts);

const schema = z.object({
  /** Packed by the parent's Python and opened by the child's. */
  context: z.string().or(z.array(z.string())),
  /** The parent's description of it, so that a child's first turn needs no sandbox. */
  look: z.string(),
  /** The characters of the parent's own context, roughly; 0 for files that it has not loaded. */
  parentSize: z.number(),
  schema: z.string().nullable(),
  instruction: z.string().nullable(),
  share: z.object({
    functions: z.array(z.string()),
    sources: z.record(z.string(), z.string()),
    servers: z.array(z.string()),
  }),
});
type Request = z.output<typeof schema>;

export default function operations(): Operations {
  const query = defineOperation({
    schema,
    identity: ({ context, schema, instruction, share }) => [
      context,
      schema,
      instruction,
      JSON.stringify(share),
    ],
    want: ({ context, instruction }) => ({
      kind: "child",
      subject: digestOf(context, instruction),
    }),
    variant: ({ schema, share }) => `${schema} ${JSON.stringify(share)}`,
    async run(request, scope) {
      const { key: id, run, agent: parent, signal } = scope;
      const { run_id, depth } = parent.place;
      checkHandover(parent, request, run.settings);
      if (request.schema !== null) await checkOfRequest(request.schema, scope);
      const recorded = run.ledger.results.get(id);
      try {
        const answer = recorded ? { value: recorded.text } : await run.delegate({
          place: { run_id: id, parent_run_id: run_id, depth: depth + 1 },
          task: request.instruction,
          schema: request.schema,
          tools: toolsShared(parent.tools, request),
          traits: traitsOfPacked(request.context, parent.traits),
          handover: request,
          signal,
        });
        if (run.gaps.of(id).length > 0) scope.markPartial();
        if (answer.note) scope.warn(prompt("child_note", { note: answer.note }));
        if (answer.despite) scope.warn(prompt("child_despite", { reason: answer.despite }));
        run.gaps.passUp({ id, subject: scope.want!.subject }, run_id);
        return answer.value;
      } finally {
        // Nothing of a failed or cancelled child's work is used.
        run.gaps.drop(run.gaps.of(id));
      }
    },
  });
  return { query };
}

function checkHandover(
  parent: Assignment,
  { context, parentSize }: Request,
  settings: LoopSettings,
): void {
  if (parent.place.depth >= settings.max_depth) {
    throw new Mistake("llm_query is not available at this depth (max_depth). Use llm_ask or code.");
  }
  const isLarge = Math.min(lengthOf(context), parentSize) >= settings.compression_min_chars;
  const isMost = lengthOf(context) >= parentSize * settings.compression_ratio;
  if (settings.enable_compression_guard && isLarge && isMost) {
    throw new Mistake(
      "DELEGATION_REJECTED: that is most of your own context, so the child would face the same " +
        "task. Filter or split it first, or use llm_ask or llm_map.",
    );
  }
}

/** A child never gets more than its parent had. */
function toolsShared(tools: Tools, { share }: Request): Tools {
  const servers = share.servers.map((name) => `mcp:${name}`);
  const unknown = servers.find((name) => !tools.has(name));
  if (unknown) throw new Mistake(`You have no server ${unknown} to give to a child`);
  const names = ["http", ...servers, ...share.functions.map((name) => `function:${name}`)];
  return new Map([...tools].filter(([name]) => names.includes(name)));
}
