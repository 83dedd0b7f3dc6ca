/**
 * Says what kind of failure a call was, and words it for the user.
 * @module
 */

import { basename } from "node:path";
import type { ErrorRule, Recipe } from "../../config/cli_agent.ts";
import { ModelError } from "../../core/model.ts";
import type { Usage } from "../../core/usage.ts";
import { matches } from "./match.ts";
import type { CliAgentPlan } from "./plan.ts";
import { quote } from "../../core/secrets.ts";

/** What a recipe's `errors` are matched against, along with its `values`. */
export interface Evidence {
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

const saying = (regex: string) => ({ message: { regex } });

/** For any CLI, by what its message says. */
const COMMON_RULES: ErrorRule[] = [
  {
    failure: "usage_limit",
    match: saying(
      "(?<!not your )usage.limit|hit your .*limit|daily quota|insufficient.quota|current quota",
    ),
  },
  {
    failure: "too_long",
    match: saying(
      "context.(length|window)|(prompt|input).(is )?too.(long|large)|input token count",
    ),
  },
  {
    failure: "fatal",
    match: saying(
      "(?<!line )\\b401\\b|unauthori[sz]ed|authenticat|not logged in|(log|sign) ?in again|" +
        "(invalid|incorrect).(api.key|credentials)|api key (is )?(missing|not valid)",
    ),
    hint: "Run the CLI by itself and log in again.",
  },
  {
    failure: "transient",
    match: [
      saying(
        "(?<!line )\\b(408|429|50[0234]|529)\\b|rate.limit|too many requests|overloaded|timed? ?out",
      ),
      saying("ECONN|ENOTFOUND|EAI_AGAIN|fetch failed|connection (error|failed|refused|reset)"),
      { exit: { regex: "^SIG" } },
    ],
  },
];

/** `what` completes the sentence that starts with the CLI's name. */
export function failureOf(
  { recipe, label, secrets, values }: CliAgentPlan,
  what: string,
  evidence: Evidence & { usage: Usage },
): ModelError {
  const own = (last: boolean) => (recipe.errors ?? []).filter((rule) => !!rule.fallback === last);
  const rule = [...own(false), ...COMMON_RULES, ...own(true), ...mismatchRules(recipe)]
    .find(({ match }) => matches({ ...values, ...evidence }, match));
  const reason = quote(withoutNoise(evidence.message, recipe), secrets);
  const stderr = quote(withoutNoise(evidence.stderr ?? "", recipe), secrets);
  const lines = [
    `${label}: ${basename(recipe.command)} ${what}${reason && `: ${reason}`}`,
    stderr && stderr !== reason && `Its stderr ends: ${stderr}`,
    rule?.hint,
  ];
  const message = lines.filter(Boolean).join("\n");
  return new ModelError(rule?.failure ?? "rejected", message, { usage: evidence.usage });
}

function withoutNoise(output: string, { ignore_stderr }: Recipe): string {
  const lines = output.replace(STACK_FRAME, "").split("\n");
  const noise = ignore_stderr && new RegExp(ignore_stderr, "i");
  return lines.filter((line) => !noise || !noise.test(line)).join("\n");
}

/** For a CLI that does not take the arguments, or give the output, that its recipe expects. */
function mismatchRules({ finished, tested_versions: tested }: Recipe): ErrorRule[] {
  const install = tested ? `install version ${[tested].flat().join(" or ")}, or ` : "";
  const hint = `If the CLI has changed, ${install}set its args and extract under cli_agents.`;
  return [
    // One that should report on its turn, but prints no event at all, has not started.
    ...finished ? [{ match: { event: { exists: false } }, failure: "fatal" as const, hint }] : [],
    { match: { exit: 0, reported: false }, failure: "rejected", hint },
  ];
}
