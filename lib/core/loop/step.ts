/**
 * Runs the code of one reply, and works out what to tell the model. The model's mistakes are not
 * failures of the run: they go back to it as short notes.
 * @module
 */

import { isJson } from "../json.ts";
import { paragraphs, prompt } from "../prompts.ts";
import type { JsonText, Repl } from "../repl.ts";
import type { ParsedReply } from "./reply.ts";
import type { Check } from "../schema.ts";
import { clip } from "../text.ts";

export interface StepResult {
  /** What the model is shown next. */
  output: string;
  failed: boolean;
  /** The accepted answer. */
  final: JsonText | null;
}

export interface StepOptions {
  repl: Repl;
  check?: Check;
  truncated: boolean;
  truncateLen: number;
}

export async function runStep(reply: ParsedReply, options: StepOptions): Promise<StepResult> {
  const { blocks } = reply;
  if (reply.unclosed || blocks.length === 0) {
    return { output: whyNothingRan(reply, options.truncated), failed: true, final: null };
  }
  const outputs: string[] = [];
  const result = (note: string | false, failed: boolean, final: JsonText | null = null) => {
    const printed = outputs.length > 1 ? clip(outputs.join("\n"), options.truncateLen) : outputs[0];
    return { output: paragraphs(printed, note) || prompt("no_output"), failed, final };
  };
  for (const [index, code] of blocks.entries()) {
    const hasUnseenOutput = outputs.length > 0;
    const { output, failed, final } = await options.repl.execute(code);
    if (output.trim()) outputs.push(output.trimEnd());
    if (final !== null && isJson(final)) {
      if (hasUnseenOutput) return result(prompt("unseen_output"), false);
      const fault = options.check?.(JSON.parse(final));
      return fault ? result(prompt("schema_fault", { fault }), true) : result(false, false, final);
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
