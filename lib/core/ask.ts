/**
 * `llm_ask`: one completion with no REPL, as text or as a value that meets a schema.
 * @module
 */

import { isJson } from "./json.ts";
import type { Reply } from "./model.ts";
import { paragraphs, prompt } from "./prompts.ts";
import type { JsonText } from "./repl.ts";
import { type Check, checkFor } from "./schema.ts";
import { excerpt } from "./text.ts";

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

/** Finds the value in a model's text: bare, inside a fence, or a string without its quotes. */
export function readValue(text: string, check: Check): { json: JsonText } | { fault: string } {
  const bare = text.trim();
  const body = isJson(bare) ? bare : bare.match(/```(?:json)?\s*([^]*)```/)?.[1]?.trim() ?? bare;
  const fault = isJson(body) ? check(JSON.parse(body)) : `it is not JSON: ${excerpt(body, 80)}`;
  if (fault === null) return { json: body };
  const isUnquoted = !/^["[{]/.test(body) && body !== "null";
  return isUnquoted && check(body) === null ? { json: JSON.stringify(body) } : { fault };
}

function wholeText(reply: Reply): string {
  if (!reply.truncated) return reply.text;
  throw new Error("The reply was cut off at the model's output limit. Ask for less in each call.");
}
