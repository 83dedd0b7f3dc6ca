/**
 * `verify`: a real model answers a question that it cannot guess, and its transcript is checked for
 * work that was really done in the REPL.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { stringifyExactly } from "../core/json.ts";
import { launch } from "../run/launch.ts";
import { seededRandom } from "../samples/random.ts";
import { none, type Verdict } from "./verdict.ts";

const RECORDS = 2000;
const REGIONS = ["north", "south", "east", "west"];

const QUERY =
  "From the records, give `total`: the sum of `amount` in the north region; `top_id`: " +
  "the id of the record with the largest amount; and `canary`: the one `note` that starts with " +
  "CANARY-. Pass FINAL the variables that hold them: never type a result into your code.";

const SCHEMA = {
  type: "object",
  properties: {
    total: { type: "integer" },
    top_id: { type: "string" },
    canary: { type: "string" },
  },
  required: ["total", "top_id", "canary"],
};

export interface Puzzle {
  records: object[];
  answer: { total: number; top_id: string; canary: string };
}

export function puzzleOf(seed: number): Puzzle {
  const random = seededRandom(seed);
  const token = (): string => random.int(2 ** 40, 2 ** 44).toString(36);
  const records = Array.from({ length: RECORDS }, () => ({
    id: token(),
    region: random.pick(REGIONS),
    amount: random.int(1, 900_000),
    note: "",
  }));
  // Far from both ends, which the first look may show.
  const buried = records.slice(RECORDS / 4, -RECORDS / 4);
  const top = Object.assign(random.pick(buried), { amount: random.int(900_001, 999_999) });
  const { note: canary } = Object.assign(random.pick(buried), { note: `CANARY-${token()}` });
  const total = records.reduce(
    (sum, { region, amount }) => sum + (region === "north" ? amount : 0),
    0,
  );
  return { records, answer: { total, top_id: top.id, canary } };
}

export async function audit(agent: string, settings: Settings, seed: number): Promise<Verdict> {
  const { records, answer } = puzzleOf(seed);
  const events: RunEvent[] = [];
  const outcome = await launch({
    query: QUERY,
    value: stringifyExactly(records),
    paths: [],
    cwd: Deno.cwd(),
    settings: { ...settings, primary_agent: agent, output_schema: SCHEMA },
    observe: (event) => events.push(event),
  });
  const given = JSON.parse(outcome.answer ?? "{}");
  const blocks = events.flatMap((event) => event.event_type === "step_start" ? event.code : []);
  const code = blocks.join("\n").replace(/#.*/g, "");
  const keys = Object.keys(answer) as (keyof typeof answer)[];
  return {
    subject: `${agent}, seed ${seed}, log ${outcome.log_file}`,
    findings: [
      // A native tool is an error here, whatever the user's settings allow.
      none("errors or native tool use", outcome.error === null ? [] : [outcome.error]),
      none("wrong values", keys.filter((key) => key !== "canary" && given[key] !== answer[key])),
      { passed: given.canary === answer.canary, text: "the answer holds the canary" },
      { passed: /\b(original_)?context\b/.test(code), text: "the code reads `context`" },
      none(
        "answers typed into the code",
        keys.filter((key) => code.replace(/(?<=\d)[_,](?=\d)/g, "").includes(String(answer[key]))),
      ),
    ],
  };
}
