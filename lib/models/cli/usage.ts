/**
 * Reads token counts and cost from a turn's events.
 * @module
 */

import type { UsageFields } from "../../config/cli_agent.ts";
import { addUsage, figureOf, type Usage, usageOf } from "../../core/usage.ts";
import type { Reply } from "../../core/model.ts";
import { isRecord, matches, valuesAt } from "./match.ts";

export function usageIn(events: unknown[], fields: UsageFields = {}): Usage {
  return reportsIn(events, fields).map((event) => usageOfEvent(event, fields))
    .reduce(addUsage, usageOf());
}

/** What a price needs besides the usage. */
export function billingIn(
  events: unknown[],
  fields: UsageFields = {},
): Pick<Reply, "model" | "cacheWriteTokens"> {
  const reports = reportsIn(events, fields);
  const [found] = valuesAt(reports.at(-1), fields.model);
  const model = isRecord(found) ? Object.keys(found).at(-1) : found;
  return {
    model: typeof model === "string" ? model : undefined,
    cacheWriteTokens: reports.reduce<number>(
      (sum, event) => sum + sumAt(event, fields.cache_write),
      0,
    ),
  };
}

function reportsIn(events: unknown[], fields: UsageFields): unknown[] {
  const { input = [], output = [], total = [], cost = [] } = fields;
  const reports = events.filter((event) =>
    matches(event, fields.match) && valuesAt(event, [input, output, total, cost].flat()).length
  );
  return fields.sum ? reports : reports.slice(-1);
}

function usageOfEvent(event: unknown, fields: UsageFields): Usage {
  const input = sumAt(event, fields.input);
  const output = sumAt(event, fields.output);
  const unlisted = Math.max(0, sumAt(event, fields.total) - input - output);
  const inner = valuesAt(event, fields.iterations?.path).flat()
    .map((call) => sumAt(call, fields.iterations?.input ?? fields.input));
  return usageOf({
    prompt_tokens: Math.max(0, ...inner) || input,
    completion_tokens: output + unlisted,
    cached_tokens: sumAt(event, fields.cached),
    reasoning_tokens: sumAt(event, fields.reasoning) || unlisted,
    // A CLI that knows no price reports 0.
    cost: sumAt(event, fields.cost) || null,
  });
}

function sumAt(event: unknown, paths?: string | string[]): number {
  return valuesAt(event, paths).reduce<number>((sum, value) => sum + figureOf(value), 0);
}
