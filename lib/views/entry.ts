/**
 * An event as the views read it. A log may be damaged or of another make, so a field that is
 * missing or of the wrong type becomes a harmless value here, once.
 * @module
 */

import { z } from "zod";
import type { RunEvent } from "../core/events.ts";
import { isJson } from "../core/json.ts";
import { noTotals, usageOf } from "../core/usage.ts";

const text = z.string().catch("");
const texts = z.array(text).catch([]);
const optionalText = z.string().optional().catch(undefined);
const count = z.number().nonnegative().catch(0);
const flag = z.boolean().catch(false);
const instant = z.string().transform(Date.parse).pipe(z.number()).optional().catch(undefined);

const usageFields = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  cached_tokens: count,
  reasoning_tokens: count,
  cost: z.number().nonnegative().nullable().catch(null),
  cost_estimated: flag,
});
const usage = usageFields.transform((fields) => usageOf(fields)).optional().catch(undefined);

const citation = z.object({
  n: count,
  file: text,
  page: z.number().nullable().catch(null),
  line: count,
  quote: text,
  before: text,
  after: text,
});

const entrySchema = z.object({
  event_type: z.custom<RunEvent["event_type"]>(),
  time: instant,
  run_id: text,
  parent_run_id: optionalText,
  depth: count,

  query: text,
  format_version: count,
  recipe: z.object({
    cwd: text,
    paths: texts,
    value: optionalText,
    stdin: flag,
    fingerprints: z.record(z.string(), text).catch({}),
  }).optional().catch(undefined),
  earlier: usageFields.extend({ calls: count })
    .transform(({ calls, ...fields }) => ({ calls, ...usageOf(fields) })).catch(noTotals),
  status: z.enum(["answered", "stopped", "failed"]).optional().catch(undefined),
  error: optionalText,
  text,
  gaps: texts,
  caveats: texts,
  citations: z.array(citation).catch([]),
  path: text,
  stamp: text,
  limits: z.record(z.string(), count).catch({}),

  model: optionalText,
  task: text,
  result: z.string().transform((text) => isJson(text) ? text : JSON.stringify(text)).optional()
    .catch(undefined),

  step: count,
  code: text,
  output: text,
  reasoning: text,
  hasError: flag,
  usage,
  timestamps: z.object({ llm_call_start: instant, llm_call_end: instant }).catch({
    llm_call_start: undefined,
    llm_call_end: undefined,
  }),

  key: text,
  kind: z.enum(["turn", "closing", "ask", "map"]).catch("ask"),
  name: text,
  started: instant,
  prompt: text,
  reply: text,
  truncated: flag,
  spent: usage,
  cancelled: flag,

  service: text,
  ms: count,

  label: text,
  done: count,
  total: count,
  cost: count,
});

/** Every type's fields side by side. Times are in milliseconds since 1970. */
export type Entry = z.output<typeof entrySchema>;

export function toEntry(event: RunEvent): Entry {
  return entrySchema.parse(event);
}
