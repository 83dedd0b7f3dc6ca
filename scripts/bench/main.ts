/**
 * Runs the chosen cases and prints their tables. Exits with 1 if fast-rlm gave a wrong answer.
 * @module
 */

import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { collect } from "../../lib/cli/flags.ts";
import { COLD_BOOT, type Contestant, fastRlm, nativePython, peer } from "./contestants.ts";
import { type Case, suite } from "./suite.ts";
import { headerOf, median, rowOf } from "./table.ts";
import { runTrials, scratchFolder, type Trial } from "./trial.ts";
import { children, steps } from "./workloads.ts";

const STDERR_SHOWN = 1000;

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
  const native = workload.native ? [nativePython(workload.native)] : [];
  return await runTrials([...contestants, ...native], task, runs);
}

const command = new Command("deno task bench")
  .option("--only <name>", "a section or a case; may be repeated", collect)
  .option("--runs <n>", "runs of each case", parseCount, 5)
  .option("--scale <n>", "multiplies every size", parseCount, 1)
  .option("--peer <name=command>", "another program to run; may be repeated", collect, [])
  .parse(Deno.args, { from: "user" });
const options = command.opts<{ only?: string[]; runs: number; scale: number; peer: string[] }>();
const { only, runs } = options;
const peers = options.peer.map(peer);
const sections = suite(options.scale, peers);

const names = sections.flatMap(({ name, cases }) => [name, ...cases.map(({ name }) => name)]);
const unknown = only?.find((name) => !names.includes(name));
if (unknown) command.error(`There is no "${unknown}" to run, only: ${names.join(", ")}`);
if (Deno.build.os !== "linux") command.error("The benchmark reads /proc, so it needs Linux");

// Fills every program's caches.
await runCase({ workload: children(1), contestants: [COLD_BOOT, fastRlm(), ...peers] }, 1);
const boots = await runCase({ workload: steps(1), contestants: [COLD_BOOT] }, runs);
const bootSeconds = median(boots.get(COLD_BOOT)!.map(({ seconds }) => seconds));
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ` +
    `Deno ${Deno.version.deno}. One cold Pyodide boot takes ${bootSeconds.toFixed(2)} s. ` +
    "Memory is the peak of the process tree's summed RSS.",
);

for (const { name, title, columns, cases } of sections) {
  const chosen = cases.filter((one) => !only || only.includes(name) || only.includes(one.name));
  if (chosen.length > 0) console.log(`\n## ${title}\n\n${headerOf(columns)}`);
  for (const one of chosen) {
    for (const [contestant, trials] of await runCase(one, runs)) {
      const isOurs = one.contestants.includes(contestant) && !peers.includes(contestant);
      const row = { ...one, title: one.workload.title, program: contestant.name, bootSeconds };
      console.log(rowOf({ ...row, trials, target: isOurs ? one.target : undefined }, columns));
      const failed = trials.find(({ failure }) => failure);
      if (failed) console.error(failed.stderr.slice(-STDERR_SHOWN));
      if (failed && isOurs) Deno.exitCode = 1;
    }
  }
}
