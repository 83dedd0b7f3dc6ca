/**
 * The commands, their flags and their help. Each command's code loads only when it is chosen.
 * @module
 */

import { existsSync } from "node:fs";
import { Argument, Command, CommanderError, Option } from "commander";
import manifest from "../../deno.json" with { type: "json" };
import { loadSettings } from "../config/load.ts";
import { AGENT_SETTINGS } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { readJob } from "../jobs/format.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { findRun } from "../state/runs.ts";
import { checkArguments, checkNotACommand, protectQuery, refuseEarlyFlags } from "./arguments.ts";
import { askCommand } from "./ask.ts";
import { addSettingFlags, collect, COMMON, parseNumber } from "./flags.ts";
import { print, reportFailure } from "./output.ts";

const OPENING = `Answers questions about inputs far too big for a model's context.

Examples:
  fast-rlm "Which requests were slow, and why?" app.log
  fast-rlm -c "Since when?"                      a follow-up to the last question
  fast-rlm chat contracts/                       one question after another
  fast-rlm save weekly.py                        keep that work as a job
  fast-rlm run weekly.py next.log                repeat it on new data
  git log | fast-rlm "Which changes touched billing?"
  fast-rlm "List each end date" contracts/ --output-schema @dates.json --json
  fast-rlm demo                                  a whole run, with no login

`;

const CLOSING = `
Exit codes: 0 answered, 1 failed, 2 a mistake in the command, 3 no whole answer.`;

const common = (flags: string, help: string): Option => new Option(flags, help).helpGroup(COMMON);
const JSON_OPTION = common("--json", "print one object: status, results, gaps, usage and more");
const INPUT_OPTION = common("-f, --input-file <path>", "one more input; - is stdin").argParser(
  collect,
);
const CONTINUE_OPTION = common("-c, --continue", "follow up on the latest run in this folder");
const RUN_OPTION = common("--run <id>", "take this run, not the latest; see fast-rlm runs");

/** Runs a command line and gives its exit code. `pool` has been starting since the launch. */
export async function runProgram(args: string[], pool: SandboxPool): Promise<number> {
  if (args[0] === "--serve-python") return (await import("./serve_python.ts")).servePython(pool);
  const program = new Command("fast-rlm")
    .usage('[options] "QUERY" [PATH]...')
    .optionsGroup(COMMON)
    .helpOption("-h, --help", "show this help")
    .enablePositionalOptions()
    .helpCommand(true)
    .hook("preSubcommand", refuseEarlyFlags)
    .exitOverride()
    .configureOutput({ writeOut: (text) => print(text.trimEnd()), outputError: () => {} })
    .addHelpText("before", OPENING)
    .addHelpText("after", CLOSING);
  addRunCommands(program, pool, args.includes("--"));
  addOtherCommands(program, pool);
  program.optionsGroup("Logs and progress:").version(manifest.version);
  await addCompletion(program, args);

  try {
    await program.parseAsync(protectQuery(args, program), { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    const json = args.includes("--json");
    if (!(error instanceof CommanderError)) return await reportFailure(error, json);
    if (error.exitCode === 0) return 0;
    const message = `${error.message.replace(/^error: /, "")}\nSee fast-rlm --help`;
    return await reportFailure(new UsageError(message), json);
  }
}

function exit(code: number): void {
  Deno.exitCode = code;
}

/** The log that the user has named, by its path or by its run's id. */
function logOf(path?: string, run?: string): string | undefined {
  if (run === undefined) return path;
  if (path !== undefined) throw new UsageError("Name a log or give --run, not both");
  return findRun(Deno.cwd(), run).logFile;
}

function addRunCommands(program: Command, pool: SandboxPool, isLiteral: boolean): void {
  program.argument("[query]", "the question or task")
    .argument("[paths...]", "files, folders, archives or globs")
    .addOption(INPUT_OPTION).addOption(CONTINUE_OPTION).addOption(RUN_OPTION).addOption(
      JSON_OPTION,
    );
  const sources = addSettingFlags(program);
  program.action(async (query: string | undefined, named: string[], options) => {
    const { inputFile = [], json, run, continue: continues = run !== undefined } = options;
    if (!isLiteral) {
      if (query && named.every((path) => existsSync(path))) checkNotACommand(query, program);
      checkArguments(program.args);
    }
    const paths = [...inputFile, ...named];
    exit(
      await askCommand({ query, paths, pool, json, continues, run, isLiteral, sources: sources() }),
    );
  });

  const chat = program.command("chat [paths...]")
    .description("one question after another, with the sandbox and the agent kept warm")
    .addOption(INPUT_OPTION).addOption(CONTINUE_OPTION).addOption(RUN_OPTION);
  const chatSources = addSettingFlags(chat);
  chat.action(
    async (named: string[], { inputFile = [], run, continue: continues = run !== undefined }) => {
      const { chatCommand } = await import("./chat.ts");
      const paths = [...inputFile, ...named];
      exit(await chatCommand({ paths, pool, continues, run, sources: chatSources() }));
    },
  );

  const job = program.command("run <job> [paths...]")
    .description("run a job, a saved Python file, with no planning call")
    .addOption(INPUT_OPTION).addOption(JSON_OPTION);
  const jobSources = addSettingFlags(job);
  job.action(async (file: string, named: string[], { inputFile = [], json }) => {
    const asked = { paths: [...inputFile, ...named], pool, json, sources: jobSources() };
    exit(await askCommand({ ...asked, job: readJob(file), continues: false, isAside: true }));
  });

  const save = program.command("save <job>").allowExcessArguments(false)
    .description("turn your latest run, with its follow-ups, into a job such as weekly.py")
    .addOption(RUN_OPTION);
  const saveSources = addSettingFlags(save);
  save.action(async (file: string, { run }) => {
    const { saveCommand } = await import("./save.ts");
    exit(await saveCommand(file, { run, pool, sources: saveSources() }));
  });

  program.command("demo").allowExcessArguments(false)
    .description("a whole run with no login: recorded replies, Python really executed")
    .action(async () => exit(await (await import("./demo.ts")).demoCommand(pool)));

  const resume = program.command("resume [log]").allowExcessArguments(false)
    .description("go on with a stopped run, by default your latest in this folder")
    .addOption(RUN_OPTION).addOption(JSON_OPTION);
  const overrides = addSettingFlags(resume);
  resume.action(async (log: string | undefined, { json, run }) => {
    const { resumeCommand } = await import("./resume.ts");
    exit(await resumeCommand(logOf(log, run), { pool, json, sources: overrides() }));
  });
}

function addOtherCommands(program: Command, pool: SandboxPool): void {
  /** Adds a command that needs no sandbox, and so closes the one that is starting. */
  const add = (usage: string, description: string): Command =>
    program.command(usage).description(description).allowExcessArguments(false)
      .hook("preAction", () => pool[Symbol.asyncDispose]());

  add("setup", "pick the default agents from those that are ready")
    .action(async () => (await import("./setup.ts")).setupCommand(loadSettings([])));

  add("config [key] [value]", 'show the settings, or set one; "" removes it')
    .action(async (key, value) => (await import("./config.ts")).configCommand(key, value));

  add("runs", "list the runs that were made in this folder")
    .option("--json", "print a JSON list")
    .action(async ({ json = false }) => (await import("./runs.ts")).runsCommand(json));

  add("log [target]", "show a log or a session; the latest log if none is named")
    .option(RUN_OPTION.flags, RUN_OPTION.description)
    .option("--stats", "calls, tokens, cost and time (the default)")
    .option("--tui", "walk the agents and their steps")
    .option("--html <file>", "write a self-contained report")
    .option("--csv <file>", "write the items and results of an llm_map, for spot checks")
    .option("--map <n>", "which map --csv writes, if the run has several", parseNumber)
    .option("--log-dir <folder>", "where to look for the latest log")
    .action(async (named: string | undefined, options) => {
      const target = logOf(named, options.run);
      const logDir = options.logDir ?? loadSettings([]).log_dir;
      await (await import("./log.ts")).logCommand({ ...options, target, logDir });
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
    .option("--all", "also remove what is kept for -c, resume and chat")
    .action(async (action, { all = false }) =>
      (await import("./cache.ts")).cacheCommand(action, all)
    );

  const providers = add("providers", "show each agent: ready, or what to do")
    .option("--json", "print a JSON list");
  const listed = addSettingFlags(providers, []);
  providers.action(async ({ json = false }) => {
    await (await import("./providers.ts")).providersCommand(listed(), json);
  });

  const verify = add("verify [agents...]", "check that agents answer honestly and leak nothing")
    .option("--all", "every installed one of claude-code, codex, opencode and gemini")
    .option("--offline", "against a built-in stand-in for the model: free, and needs no login")
    .option("--seed <n>", "repeat an earlier check's data", parseNumber);
  const verified = addSettingFlags(verify, AGENT_SETTINGS);
  verify.action(async (agents: string[], options) => {
    const { verifyCommand } = await import("./verify.ts");
    exit(await verifyCommand(agents, loadSettings(verified()), options));
  });

  add("skill", "teach your coding agents when to use fast-rlm")
    .addArgument(new Argument("<action>").choices(["install", "show", "remove"]))
    .action(async (action) => (await import("./skill.ts")).skillCommand(action));

  const mcp = add("mcp", "serve runs to other agents, as the MCP tool rlm_query over stdio")
    .option("--root <folder>", "where inputs may lie; may be repeated (default: .)", collect);
  const served = addSettingFlags(mcp);
  mcp.action(async ({ root }) => {
    await (await import("./mcp.ts")).mcpCommand(loadSettings(served()), root);
  });

  const acp = add("acp", "install the bridges that acp: agents need, or show them")
    .addArgument(new Argument("<action>").choices(["install", "status"]))
    .option("-u, --update", "install the newest bridges, not the pinned ones");
  const bridged = addSettingFlags(acp, []);
  acp.action(async (action, { update }) => {
    await (await import("./acp.ts")).acpCommand(action, update, loadSettings(bridged()));
  });
}

/** The library loads only for its own two commands. `complete` is what a shell calls at each Tab. */
async function addCompletion(program: Command, [first, second]: string[]): Promise<void> {
  if (first === "completion" || first === "complete" && second === "--") {
    (await import("./completion.ts")).addCompletion(program);
  } else {
    program.command("completion <shell>").description("print the script for bash, zsh or fish");
  }
}
