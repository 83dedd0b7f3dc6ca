/**
 * Migrates a map of a format 1 log, which holds each call's reply under a hash of its prompt. The
 * prompts are built again as that format built them, to find the replies.
 * @module
 */

import type { Scope } from "../../core/operations/operation.ts";
import { formOf, halvesOf, pack, promptFor, readResults } from "./packs.ts";
import type { MapResults } from "./results.ts";

export function recoverFormat1(items: string[], results: MapResults, scope: Scope): void {
  const { ledger, settings } = scope.run;
  const job = { ...results.job, form: formOf(results.job.schema, { wordsOnly: true }) };
  const attempts = pack(results.missing(items), job, {
    maxPromptTokens: settings.max_prompt_tokens,
  })
    .map((items) => ({ items, complaint: "" }));
  for (const { items, complaint } of attempts) {
    const key = scope.nextKey("ask", promptFor(items, job, complaint));
    const reply = ledger.results.get(key);
    // A call that the provider rejected was sent again in halves.
    if (!reply && !ledger.failures.has(key)) continue;
    const reading = reply && readResults(reply, items, job);
    if (reading) results.add(reading.results);
    for (const half of halvesOf(results.missing(items), items)) {
      attempts.push({ items: half, complaint: reading?.fault ?? "" });
    }
  }
}
