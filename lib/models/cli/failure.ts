/**
 * Says what kind of failure a call was, and words it for the user.
 * @module
 */

import { basename } from "node:path";
import type { ErrorRule, Preset } from "../../config/cli_agent.ts";
import { type Message, ModelError } from "../../core/model.ts";
import type { Usage } from "../../core/usage.ts";
import { classify, type Diagnosis, resetNote, waitIn } from "../classify.ts";
import { withoutEcho } from "../echo.ts";
import { matches } from "./match.ts";
import type { CliPlan } from "./plan.ts";
import { quote } from "../../core/secrets.ts";

/** What a preset's `errors` are matched against, along with its `values`. */
export interface FailureFacts {
  /** The CLI's own reason, wherever it was found. */
  message: string;
  /** The event that reported the failure, or else the last one. */
  event?: unknown;
  /** Whether the event does report a failure. */
  reported: boolean;
  /** The exit code, or the name of a signal that we did not send. */
  exit?: number | string;
  stderr?: string;
}

/** On a line of its own, or escaped inside one. */
const STACK_FRAME = /(\n|\\n) +at [^\n\\"]*/g;

interface FailedCall {
  /** Completes the sentence that starts with the CLI's name. */
  what: string;
  /** What the preset's `detail_path` found. */
  details: string;
  request: readonly Message[];
  usage: Usage;
}

/** The preset's own rules go first, then the rules for any service, then its `fallback` rules. */
export function failureOf(
  { preset, label, secrets, values }: CliPlan,
  evidence: FailureFacts,
  { what, details, request, usage }: FailedCall,
): ModelError {
  const message = withoutEcho(
    evidence.message,
    request,
    evidence.reported ? "reported" : "printed",
  );
  const stderr = withoutEcho(evidence.stderr ?? "", request, "printed");
  const subject = { ...values, ...evidence, message, stderr };
  const rules = [...preset.errors ?? [], ...lastRules(preset)]
    .filter(({ match }) => matches(subject, match));
  const said = `${message}\n${withoutEcho(details, request, "reported")}`;
  const diagnosis: Diagnosis & { hint?: string } = rules.find(({ fallback }) => !fallback) ??
    classify(said) ?? rules[0] ?? { failure: "unknown" };
  const { failure, fault, retryAfterMs = waitIn(said) } = diagnosis;

  const [reason, ending] = [evidence.message, evidence.stderr ?? ""]
    .map((output) => quote(withoutNoise(output, preset), secrets));
  const lines = [
    `${label}: ${basename(preset.command)} ${what}${reason && `: ${reason}`}`,
    ending && ending !== reason && `Its stderr ends: ${ending}`,
    rules.find((rule) => rule.failure === failure && rule.hint)?.hint ?? adviceFor(fault, preset),
    resetNote(diagnosis),
  ];
  return new ModelError(failure, lines.filter(Boolean).join("\n"), { usage, retryAfterMs });
}

function adviceFor(fault: Diagnosis["fault"], { login }: Preset): string | undefined {
  if (fault === "login") return login?.hint ?? "Run the CLI by itself and log in again.";
  return fault === "model" ? "Check the id after ?model=." : undefined;
}

function withoutNoise(output: string, { ignore_stderr }: Preset): string {
  const lines = output.replace(STACK_FRAME, "").split("\n");
  const noise = ignore_stderr && new RegExp(ignore_stderr, "i");
  return lines.filter((line) => !noise || !noise.test(line)).join("\n");
}

/** For a CLI that was killed, or does not take the arguments or give the output that we expect. */
function lastRules({ finished, tested_versions: tested }: Preset): ErrorRule[] {
  const install = tested ? `install version ${[tested].flat().join(" or ")}, or ` : "";
  const hint = `If the CLI has changed, ${install}set its args and extract under cli_agents.`;
  const rules: ErrorRule[] = [
    { match: { exit: { regex: "^SIG" } }, failure: "transient" },
    // One that should report on its turn, but prints no event at all, has not started.
    ...finished ? [{ match: { event: { exists: false } }, failure: "fatal" as const, hint }] : [],
    { match: { exit: 0, reported: false }, failure: "unknown", hint },
  ];
  return rules.map((rule) => ({ ...rule, fallback: true }));
}
