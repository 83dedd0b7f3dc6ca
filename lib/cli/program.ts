/**
 * The commands, their flags and their help.
 * @module
 */

import { Argument, Command, CommanderError, Option } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import { loadSettings } from "../config/load.ts";
import { messageOf } from "../core/errors.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { addSettingFlags, collect } from "./flags.ts";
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
    .option("--input-file <path>", "file, folder, glob or - for stdin; may be repeated", collect)
    .addOption(jsonOption());
  const sources = addSettingFlags(program);
  program.action(async (query: string | undefined, { inputFile: paths = [], json }) => {
    const stdin = paths.includes("-") || !Deno.stdin.isTerminal() ? Deno.stdin.readable : undefined;
    const cwd = Deno.cwd();
    exitCode = await queryCommand({ query, paths, stdin, cwd, pool, json, sources: sources() });
  });

  const resume = program.command("resume <log>")
    .description("go on with a stopped run; flags override its settings")
    .addOption(jsonOption());
  const overrides = addSettingFlags(resume);
  resume.action(async (log: string, { json }) => {
    const { resumeCommand } = await import("./resume.ts");
    exitCode = await resumeCommand(log, { pool, json, sources: overrides() });
  });

  program.command("log [target]")
    .description("show a log or a session; the latest log if none is named")
    .option("--stats", "calls, tokens, cost and time (the default)")
    .option("--tui", "walk the agents and their steps")
    .option("--html <file>", "write a self-contained report")
    .option("--log-dir <folder>", "where to look for the latest log")
    .action(async (target: string | undefined, options) => {
      const logDir = options.logDir ?? loadSettings([]).log_dir;
      exitCode = await (await import("./log.ts")).logCommand({ ...options, target, logDir });
    });

  const mcp = program.command("mcp")
    .description("serve runs to other agents, as the MCP tool rlm_query over stdio")
    .option(
      "--root <folder>",
      "folder that inputs may lie in; may be repeated (default: .)",
      collect,
    );
  const served = addSettingFlags(mcp);
  mcp.action(async ({ root }) => {
    await pool[Symbol.asyncDispose]();
    exitCode = await (await import("./mcp.ts")).mcpCommand(loadSettings(served()), root);
  });

  program.command("acp")
    .description("install the bridges that acp: agents need, or show them")
    .addArgument(new Argument("<action>").choices(["install", "status"]))
    .option("-u, --update", "install the newest bridges, not the pinned ones")
    .option("--config <file>", "YAML file of settings")
    .action(async (action, { update, config = [] }) => {
      const { acp_agents } = loadSettings([config].flat());
      exitCode = await (await import("./acp.ts")).acpCommand(action, { update, acp_agents });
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

function jsonOption(): Option {
  return new Option("--json", "print one JSON object: status, results, usage, log_file, error");
}
