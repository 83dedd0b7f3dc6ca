/**
 * The commands, their flags and their help. Each command's code loads only when it is chosen.
 * @module
 */

import { Argument, Command, CommanderError, Option } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import { loadSettings } from "../config/load.ts";
import { AGENT_SETTINGS, type Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { checkArguments, refuseEarlyFlags, spellOut } from "./arguments.ts";
import { addSettingFlags, collect, parseNumber } from "./flags.ts";
import { print, reportFailure } from "./output.ts";
import { queryCommand } from "./query.ts";

const EXAMPLES = `
Examples:
  fast-rlm demo
  fast-rlm providers
  fast-rlm "Which requests were slow, and why?" --input-file app.log \\
    --primary-agent "cli:claude-code?model=sonnet"
  git log | fast-rlm "Which changes touched billing?" --primary-agent "cli:codex?model=gpt-6.2-sol"
  fast-rlm "List each contract's end date" --input-file contracts/ --output-schema @dates.json --json

Exit codes: 0 answered, 1 failed, 2 a mistake in the command, 3 stopped by a limit.`;

const JSON_OPTION = new Option(
  "--json",
  "print one object: status, results, usage, log_file, error",
);

/** Runs a command line and gives its exit code. `pool` has been starting since the launch. */
export async function runProgram(args: string[], pool: SandboxPool): Promise<number> {
  let exitCode = 0;
  const exit = (code: number): void => void (exitCode = code);
  const program = new Command("fast-rlm")
    .description("Answers questions about inputs far too big for a model's context.")
    .version(manifest.version)
    .enablePositionalOptions()
    .helpCommand(true)
    .hook("preSubcommand", refuseEarlyFlags)
    .exitOverride()
    .configureOutput({ writeOut: (text) => print(text.trimEnd()), outputError: () => {} })
    .addHelpText("after", EXAMPLES);
  addRunCommands(program, pool, exit);
  addOtherCommands(program, pool, exit);

  try {
    await program.parseAsync(spellOut(args, program), { from: "user" });
    return exitCode;
  } catch (error) {
    const json = args.includes("--json");
    if (!(error instanceof CommanderError)) return reportFailure(error, json);
    if (error.exitCode === 0) return 0;
    const message = `${error.message.replace(/^error: /, "")}\nSee fast-rlm --help`;
    return reportFailure(new UsageError(message), json);
  }
}

function addRunCommands(program: Command, pool: SandboxPool, exit: (code: number) => void): void {
  program.argument("[query]", "the question or task")
    .option("--input-file <path>", "file, folder, glob or - for stdin; may be repeated", collect)
    .allowExcessArguments()
    .addOption(JSON_OPTION);
  const sources = addSettingFlags(program);
  program.action(async (query: string | undefined, { inputFile: paths = [], json }) => {
    checkArguments(program.args, paths);
    const stdin = paths.includes("-") || !Deno.stdin.isTerminal() ? Deno.stdin.readable : undefined;
    const cwd = Deno.cwd();
    exit(await queryCommand({ query, paths, stdin, cwd, pool, json, sources: sources() }));
  });

  program.command("demo").allowExcessArguments(false)
    .description("a whole run with no login: recorded replies, Python really executed")
    .action(async () => exit(await (await import("./demo.ts")).demoCommand(pool)));

  const resume = program.command("resume <log>").allowExcessArguments(false)
    .description("go on with a stopped run; flags override its settings")
    .addOption(JSON_OPTION);
  const overrides = addSettingFlags(resume);
  resume.action(async (log: string, { json }) => {
    const { resumeCommand } = await import("./resume.ts");
    exit(await resumeCommand(log, { pool, json, sources: overrides() }));
  });
}

function addOtherCommands(program: Command, pool: SandboxPool, exit: (code: number) => void): void {
  /** None of these needs the sandbox that is starting. */
  const add = (usage: string, description: string): Command =>
    program.command(usage).description(description).allowExcessArguments(false)
      .hook("preAction", () => pool[Symbol.asyncDispose]());
  const configOption = new Option("--config <file>", "YAML file of settings");
  const settingsOf = (config?: string): Settings => loadSettings(config ? [config] : []);

  add("log [target]", "show a log or a session; the latest log if none is named")
    .option("--stats", "calls, tokens, cost and time (the default)")
    .option("--tui", "walk the agents and their steps")
    .option("--html <file>", "write a self-contained report")
    .option("--log-dir <folder>", "where to look for the latest log")
    .action(async (target: string | undefined, options) => {
      const logDir = options.logDir ?? settingsOf().log_dir;
      exit(await (await import("./log.ts")).logCommand({ ...options, target, logDir }));
    });

  const show = add("show <path> [file]", "print the text that the model's code gets for a file")
    .option("--page <n>", "only this page, slide, sheet or message", parseNumber);
  const shown = addSettingFlags(show, ["encoding", "hidden", "no_ignore", "cache"]);
  show.action(async (path: string, file: string | undefined, { page }) => {
    const settings = loadSettings(shown());
    exit(await (await import("./show.ts")).showCommand(path, { file, page, settings }));
  });

  add("cache", "show what is kept between runs, or remove it")
    .addArgument(new Argument("[action]").choices(["clear"]))
    .action(async (action) => exit((await import("./cache.ts")).cacheCommand(action)));

  add("providers", "show each agent: ready, or what to do")
    .option("--json", "print a JSON list")
    .addOption(configOption)
    .action(async ({ json = false, config }) => {
      exit(await (await import("./providers.ts")).providersCommand(() => settingsOf(config), json));
    });

  const verify = add("verify [agents...]", "check that agents answer honestly and leak nothing")
    .option("--all", "every installed one of claude-code, codex, opencode and gemini")
    .option("--offline", "against a built-in stand-in for the model: free, and needs no login")
    .option("--seed <n>", "repeat an earlier check's data", parseNumber);
  const verified = addSettingFlags(verify, AGENT_SETTINGS);
  verify.action(async (agents: string[], options) => {
    exit(
      await (await import("./verify.ts")).verifyCommand(agents, loadSettings(verified()), options),
    );
  });

  const mcp = add("mcp", "serve runs to other agents, as the MCP tool rlm_query over stdio")
    .option("--root <folder>", "where inputs may lie; may be repeated (default: .)", collect);
  const served = addSettingFlags(mcp);
  mcp.action(async ({ root }) => {
    exit(await (await import("./mcp.ts")).mcpCommand(loadSettings(served()), root));
  });

  add("acp", "install the bridges that acp: agents need, or show them")
    .addArgument(new Argument("<action>").choices(["install", "status"]))
    .option("-u, --update", "install the newest bridges, not the pinned ones")
    .addOption(configOption)
    .action(async (action, { update, config }) => {
      const { acp_agents } = settingsOf(config);
      exit(await (await import("./acp.ts")).acpCommand(action, { update, acp_agents }));
    });
}
