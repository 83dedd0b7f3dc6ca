/**
 * Reads token counts and cost from a turn's events.
 * @module
 */

import type { UsageFields } from "../../config/cli_agent.ts";
import { addUsage, type Usage, usageOf } from "../../core/usage.ts";
import { matches, valuesAt } from "./match.ts";

export function usageIn(events: unknown[], fields: UsageFields = {}): Usage {
  const { input = [], output = [], total = [], cost = [] } = fields;
  const reports = events.filter((event) =>
    matches(event, fields.match) && valuesAt(event, [input, output, total, cost].flat()).length
  );
  return (fields.sum ? reports : reports.slice(-1))
    .map((event) => usageOfEvent(event, fields)).reduce(addUsage, usageOf());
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
  return valuesAt(event, paths).reduce<number>(
    (sum, value) => (typeof value === "number" && value > 0 ? sum + value : sum),
    0,
  );
}
