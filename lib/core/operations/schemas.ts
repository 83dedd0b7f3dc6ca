/**
 * The schema that code may attach to a sub-call.
 * @module
 */

import { messageOf } from "../errors.ts";
import type { JsonText } from "../repl.ts";
import { type Check, checkFor } from "../schema.ts";
import { Mistake, type Scope } from "./operation.ts";

export async function checkOfRequest(schema: JsonText, { run }: Scope): Promise<Check> {
  if (!run.settings.enable_structured_io) {
    throw new Mistake("Schemas are switched off (enable_structured_io). Leave the schema out.");
  }
  return await checkFor(schema).catch((cause) => {
    throw new Mistake(messageOf(cause), { cause });
  });
}
