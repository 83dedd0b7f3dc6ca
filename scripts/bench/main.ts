/**
 * Runs the chosen cases and prints their tables. Exits with 1 if fast-rlm gave a wrong answer.
 * @module
 */

import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { collect } from "../../lib/cli/flags.ts";
import { type Contestant, fastRlm, peer } from "./contestants.ts";
import { type Case, suite } from "./suite.ts";
import { headerOf, lineOf, type Row } from "./table.ts";
import { runTrials, scratchFolder, type Trial } from "./trial.ts";
import { totalField } from "./workloads.ts";

const STDERR_SHOWN = 600;

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

async function runCase(
  { workload, contestants }: Pick<Case, "workload" | "contestants">,
  runs: number,
): Promise<Map<Contestant, Trial[]>> {
  using scratch = scratchFolder();
  const input = join(scratch.path, workload.inputName);
  const task = { script: workload.script, input, expected: workload.prepare(input) };
  // Or else the first contestant would share the cores with the writing of its input.
  await new Deno.Command("sync", { args: ["--file-system", scratch.path] }).output();
  return await runTrials(contestants, task, runs);
}

const command = new Command("deno task bench")
  .option("--only <name>", "a section or a case; may be repeated", collect)
  .option("--runs <n>", "runs of each case", parseCount, 5)
  .option("--peer <name=command>", "another program to run; may be repeated", collect, [])
  .parse(Deno.args, { from: "user" });
const { only, runs, ...options } = command.opts<
  { only?: string[]; runs: number; peer: string[] }
>();
const peers = options.peer.map(peer);
const sections = suite(peers);

const names = sections.flatMap(({ name, cases }) => [name, ...cases.map(({ name }) => name)]);
const unknown = only?.find((name) => !names.includes(name));
if (unknown) command.error(`There is no "${unknown}" to run, only: ${names.join(", ")}`);
if (Deno.build.os !== "linux") command.error("The benchmark reads /proc, so it needs Linux");

// Fills every program's caches.
await runCase({ workload: totalField(1), contestants: [fastRlm(), ...peers] }, 1);
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ` +
    `Deno ${Deno.version.deno}.`,
);

const rows = new Map<string, Row>();
for (const { name, title, columns, cases, isOptional } of sections) {
  const chosen = cases.filter((one) =>
    only ? only.includes(name) || only.includes(one.name) : !isOptional
  );
  if (chosen.length > 0) console.log(`\n## ${title}\n\n${headerOf(columns)}`);
  for (const one of chosen) {
    const results = await runCase(one, runs);
    const row: Row = {
      title: one.workload.title,
      trials: new Map([...results].map(([{ name }, trials]) => [name, trials])),
      idealSeconds: one.idealSeconds,
      base: rows.get(one.base ?? ""),
    };
    rows.set(one.name, row);
    console.log(lineOf(row, columns));
    for (const [contestant, trials] of results) {
      const failed = trials.find(({ failure }) => failure);
      if (!failed) continue;
      console.error(`${contestant.name}: ${failed.failure}\n${failed.stderr.slice(-STDERR_SHOWN)}`);
      if (!peers.includes(contestant)) Deno.exitCode = 1;
    }
  }
}
console.error(`The benchmark took ${Math.round(performance.now() / 1000)} s.`);
