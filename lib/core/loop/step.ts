/**
 * Runs the code of one reply, and works out what to tell the model. The model's mistakes are not
 * failures of the run: they go back to it as short notes.
 * @module
 */

import { isJson } from "../json.ts";
import { paragraphs, prompt } from "../prompts.ts";
import type { Answer, Execution } from "../repl.ts";
import type { Check } from "../schema.ts";
import { clip } from "../text.ts";
import type { ParsedReply } from "./reply.ts";

export interface StepResult {
  /** What the code printed, and any note on why it did not finish. */
  output: string;
  failed: boolean;
  /** What FINAL was given, if that meets the schema. */
  answer?: Answer;
}

export interface StepOptions {
  execute(code: string): Promise<Execution>;
  check?: Check;
  truncated: boolean;
  truncateLen: number;
}

export async function runStep(reply: ParsedReply, options: StepOptions): Promise<StepResult> {
  const { blocks } = reply;
  if (reply.unclosed || blocks.length === 0) {
    return { output: whyNothingRan(reply, options.truncated), failed: true };
  }
  const outputs: string[] = [];
  const result = (why: string | false, failed: boolean, answer?: Answer): StepResult => {
    const printed = outputs.length > 1 ? clip(outputs.join("\n"), options.truncateLen) : outputs[0];
    return { output: paragraphs(printed, why), failed, answer };
  };
  for (const [index, code] of blocks.entries()) {
    const hasUnseenOutput = outputs.length > 0;
    const { output, failed, final, note, despite } = await options.execute(code);
    if (output.trim()) outputs.push(output.trimEnd());
    if (final !== null && isJson(final)) {
      if (hasUnseenOutput) return result(prompt("unseen_output"), false);
      const fault = options.check?.(JSON.parse(final));
      if (fault) return result(prompt("schema_fault", { fault }), true);
      return result(false, false, { value: final, note, despite });
    }
    const count = blocks.length - index - 1;
    if (failed) return result(count > 0 && prompt("skipped", { count }), true);
  }
  return result(false, false);
}

function whyNothingRan({ unclosed, otherFences }: ParsedReply, truncated: boolean): string {
  if (unclosed || truncated) return prompt("cut_off");
  const [label] = otherFences;
  if (label === undefined) return prompt("no_code");
  return prompt("other_fence", { label: label ? `labelled ${label}` : "unlabelled" });
}
