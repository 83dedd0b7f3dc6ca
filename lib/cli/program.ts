/**
 * The commands, their flags and their help.
 * @module
 */

import { Command, CommanderError } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import { loadSettings } from "../config/load.ts";
import { messageOf } from "../core/errors.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { addSettingFlags } from "./flags.ts";
import { EXIT_USAGE, reportFailure } from "./output.ts";
import { queryCommand } from "./query.ts";

const EXAMPLES = `
Examples:
  fast-rlm demo
  fast-rlm "Which requests were slow, and why?" --input-file app.log \\
    --primary-agent "cli:claude-code?model=sonnet"`;

/** Runs a command line and gives its exit code. `pool` has been starting since the launch. */
export async function runProgram(args: string[], pool: SandboxPool): Promise<number> {
  let exitCode = 0;
  const program = new Command("fast-rlm")
    .description("Answers questions about inputs far too big for a model's context.")
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", EXAMPLES)
    .argument("[query]", "the question or task")
    .option("--input-file <path>", "the file to ask about")
    .option("--json", "print one JSON object: status, results, usage, log_file, error");
  const givenSettings = addSettingFlags(program);
  program.action(async (query: string | undefined, { inputFile, json, config }) => {
    const settings = loadSettings(givenSettings(), config);
    exitCode = await queryCommand({ query, inputFile, settings, pool }, { json });
  });

  program.command("demo")
    .description("a whole run with no login: recorded replies, Python really executed")
    .action(async () => {
      exitCode = await (await import("./demo.ts")).demoCommand(pool);
    });

  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) return reportFailure(error, args.includes("--json"));
    if (error.exitCode === 0) return 0;
    reportFailure(
      `${messageOf(error).replace(/^error: /, "")}\nSee fast-rlm --help`,
      args.includes("--json"),
    );
    return EXIT_USAGE;
  }
}
