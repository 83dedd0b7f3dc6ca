/**
 * `llm_ask`: one completion with no REPL, as text or as a value that meets a schema.
 * @module
 */

import { z } from "zod";
import type { Recorded } from "../calls/ledger.ts";
import { paragraphs, prompt } from "../prompts.ts";
import type { JsonText } from "../repl.ts";
import { readValue } from "../value_text.ts";
import { digestOf } from "./keys.ts";
import { defineOperation, type Scope } from "./operation.ts";
import { checkOfRequest } from "./schemas.ts";

const SCHEMA_TRIES = 3;

const schema = z.object({
  prompt: z.string().min(1, "The prompt is empty"),
  schema: z.string().nullable(),
});
type Request = z.output<typeof schema>;

export const ask = defineOperation({
  schema,
  identity: (request) => [questionOf(request)],
  want: (request) => ({ kind: "call", subject: digestOf(request.prompt) }),
  variant: ({ schema }) => `${schema}`,
  async run(request, scope) {
    if (request.schema !== null) return await askForValue(request, request.schema, scope);
    return JSON.stringify(await textOfReply(request.prompt, scope.key, scope));
  },
});

function questionOf({ prompt: text, schema }: Request): string {
  return paragraphs(text, schema && prompt("ask_schema", { schema }));
}

async function askForValue(request: Request, schema: JsonText, scope: Scope): Promise<JsonText> {
  const check = await checkOfRequest(schema, scope);
  let [text, key, tries] = [questionOf(request), scope.key, 0];
  while (true) {
    // A recorded reply uses up no try, so a resume has a new chance.
    if (!scope.run.ledger.results.has(key)) tries++;
    const reading = readValue(await textOfReply(text, key, scope), check);
    if ("json" in reading) return reading.json;
    const { fault } = reading;
    if (tries === SCHEMA_TRIES) {
      throw new Error(`No reply met the schema in ${SCHEMA_TRIES} tries: ${fault}`);
    }
    text = paragraphs(questionOf(request), prompt("ask_again", { fault }));
    key = scope.nextKey("ask", text);
  }
}

async function textOfReply(text: string, key: string, scope: Scope): Promise<string> {
  const reply: Recorded = scope.run.ledger.results.get(key) ??
    await scope.complete(text, { key, kind: "ask" });
  if (!reply.truncated) return reply.text;
  throw new Error("The reply was cut off at the model's output limit. Ask for less in each call.");
}
