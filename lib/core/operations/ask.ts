/**
 * `llm_ask`: one completion with no REPL, as text or as a value that meets a schema.
 * @module
 */

import type { Reply } from "../model.ts";
import { paragraphs, prompt } from "../prompts.ts";
import type { JsonText } from "../repl.ts";
import { checkFor } from "../schema.ts";
import { readValue } from "../value_text.ts";

/** Makes one plain call to the sub-agent model. */
export type Complete = (prompt: string) => Promise<Reply>;

const SCHEMA_ATTEMPTS = 3;

export async function ask(
  complete: Complete,
  request: { prompt: string; schema: JsonText | null },
): Promise<JsonText> {
  const { schema } = request;
  if (schema === null) return JSON.stringify(wholeText(await complete(request.prompt)));
  const check = await checkFor(schema);
  const question = paragraphs(request.prompt, prompt("ask_schema", { schema }));
  let fault = "";
  for (let attempt = 0; attempt < SCHEMA_ATTEMPTS; attempt++) {
    const reply = await complete(paragraphs(question, fault && prompt("ask_again", { fault })));
    const reading = readValue(wholeText(reply), check);
    if ("json" in reading) return reading.json;
    fault = reading.fault;
  }
  throw new Error(`No reply met the schema in ${SCHEMA_ATTEMPTS} tries: ${fault}`);
}

function wholeText(reply: Reply): string {
  if (!reply.truncated) return reply.text;
  throw new Error("The reply was cut off at the model's output limit. Ask for less in each call.");
}
