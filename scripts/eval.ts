/**
 * `deno task eval --primary-agent AGENT`: scores an agent on tasks whose answers are known.
 * @module
 */

import { join, resolve } from "node:path";
import { Command } from "commander";
import { addSettingFlags, collect } from "../lib/cli/flags.ts";
import { loadSettings } from "../lib/config/load.ts";
import { messageOf, UsageError } from "../lib/core/errors.ts";
import { generateTasks, GENERATORS } from "./eval/generate.ts";
import { printReport, score } from "./eval/score.ts";
import { readTasks } from "./eval/task.ts";

const HOUR_MS = 3_600_000;

const program = new Command("deno task eval")
  .description("Scores an agent on seeded tasks, or on your own. Takes every fast-rlm setting.")
  .option("--seed <n>", "seed of the generated tasks; may be repeated", collect)
  .option("--only <task>", `${Object.keys(GENERATORS).join(", ")}; may be repeated`, collect)
  .option("--tasks <file>", "JSONL of {query, input_file or context, answer, tolerance}")
  .option("--relay <folder>", "be the model yourself, through scripts/relay_agent.ts");
const sources = addSettingFlags(program);
const { seed: seeds = ["1"], only, tasks: taskFile, relay } = program.parse().opts();

function relayThrough(folder: string): Record<string, unknown> {
  const entry = {
    command: Deno.execPath(),
    args: ["run", "-A", join(import.meta.dirname!, "relay_agent.ts"), resolve(folder)],
    extract: { kind: "json", path: "reply" },
    usage: { kind: "json", input: "input", output: "output" },
    timeout_ms: HOUR_MS,
  };
  return { primary_agent: "cli:relay", cli_agents: { relay: entry } };
}

const folder = await Deno.makeTempDir({ prefix: "fast-rlm-eval-" });
try {
  const settings = loadSettings([
    { verbosity: "silent" },
    relay ? relayThrough(relay) : {},
    ...sources(),
  ]);
  const tasks = taskFile
    ? readTasks(taskFile, folder)
    : generateTasks(seeds.map(Number), only, folder);
  const scores = [];
  for (const task of tasks) scores.push(await score(task, settings));
  printReport(scores);
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(messageOf(error));
  Deno.exitCode = 2;
} finally {
  await Deno.remove(folder, { recursive: true });
}
