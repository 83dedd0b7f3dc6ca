/**
 * The one schema of the settings: the source of the config keys, the flags and their defaults.
 * @module
 */

import { homedir } from "node:os";
import { z } from "zod";
import { acpAgentSchema } from "./acp_agent.ts";
import { cliAgentSchema } from "./cli_agent.ts";

/** The longest delay that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

const count = z.int().positive();
const milliseconds = count.max(MAX_TIMER_MS);
const off = z.boolean().default(false);
const on = z.boolean().default(true);
const strings = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()]).transform(String),
);
/** Expands a leading `~`, which no shell does for a config file. */
const path = z.string().min(1).overwrite((text) => text.replace(/^~(?=\/|$)/, () => homedir()));
const fileName = z.string().regex(/^(?!\.\.?$)[^/\\]+$/, "Must be a name with no slash");
const host = z.string()
  .regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i, "Must be HOST or HOST:PORT, with no scheme or path");

const mcpServerSchema = z.union([
  z.strictObject({
    command: z.string().min(1),
    args: z.array(z.string()).default([]),
    env: strings.default({}),
  }),
  z.strictObject({ url: z.url({ protocol: /^https?$/ }), headers: strings.default({}) }),
], "Must be {command, args, env} or {url, headers}");

export type McpServerSettings = z.output<typeof mcpServerSchema>;

const dollars = z.number().nonnegative();
const ratesSchema = z.strictObject({ input: dollars, output: dollars, cached: dollars.optional() });

/** Dollars per million tokens. */
export type Rates = z.output<typeof ratesSchema>;

export const settingsSchema = z.strictObject({
  primary_agent: z.string().min(1).optional()
    .describe("the root agent's model, such as cli:claude-code?model=sonnet"),
  sub_agent: z.string().min(1).optional()
    .describe("the model of sub-calls and child agents; the primary agent if unset"),
  instruction: z.string().min(1).optional().describe("standing guidance for the root agent"),
  output_schema: z.record(z.string(), z.unknown()).optional()
    .describe("JSON Schema that the answer must meet"),

  encoding: z.string().min(1).optional().describe(
    "of text inputs; UTF-8, or as a BOM says, if unset",
  ),
  hidden: off.describe("take hidden files from folders too"),
  no_ignore: off.describe("take files that git ignores from folders too"),
  cache: on.describe("keep converted documents and the results of llm_map between runs"),

  audit: z.boolean().optional().describe(
    "have the primary model check a sample of the sub-agent's labels; on if both are at one service",
  ),

  max_money_spent: z.number().positive().default(2).describe("dollars for the whole run"),
  prices: z.record(z.string(), ratesSchema).optional()
    .describe("dollars per million tokens, by model: {input, output, cached}"),
  max_completion_tokens: count.default(500_000).describe("output tokens for the whole run"),
  max_prompt_tokens: count.default(200_000).describe("input tokens of any one call"),
  max_global_calls: count.optional().describe(
    "model calls in the whole run; 50 with an acp: agent",
  ),
  max_calls_per_subagent: count.default(20).describe("model turns of each agent"),
  max_depth: z.int().nonnegative().default(3).describe("deepest level of agents; the root is 0"),
  max_concurrency: count.default(8).describe("model calls in flight"),
  run_timeout_ms: milliseconds.optional().describe("time for the whole run"),
  api_timeout_ms: milliseconds.default(600_000).describe("time for one model call"),
  api_max_retries: z.int().nonnegative().default(3).describe("retries of a call that may yet work"),

  exec_timeout_ms: milliseconds.default(120_000)
    .describe("one block's own Python time, without its waits for sub-calls"),
  max_memory_mb: z.int().min(64).max(4096).default(2048).describe("Python's heap, per sandbox"),
  truncate_len: count.default(10_000).describe("characters of a step's output that the model sees"),

  enable_structured_io: on.describe("allow schemas, and pass dicts and lists as they are"),
  enable_compression_guard: on.describe("refuse to hand a child most of its parent's context"),
  compression_min_chars: count.default(5000).describe("the smallest hand-over that it refuses"),
  compression_ratio: z.number().positive().default(0.6).describe("the share that counts as most"),

  enable_tools: on.describe("offer the tools and MCP servers that are configured"),
  tools: z.array(path).optional().describe(
    "Python file whose public functions join the REPL",
  ),
  env_variables: strings.optional().describe(
    "os.environ of the REPL; kept out of prompts and logs",
  ),
  allow_hosts: z.array(host).optional().describe("host that Python may reach"),
  mcp_servers: z.record(z.string(), mcpServerSchema).optional()
    .describe("MCP servers by name: {command, args, env} or {url, headers}"),
  inherit_tools: off.describe("give a child its parent's tools when the call names none"),
  inherit_mcp: off.describe("give a child its parent's MCP servers when the call names none"),

  session_dir: path.optional().describe("folder that keeps variables between queries"),
  session_id: fileName.optional().describe("one session among several in that folder"),
  follow_ups: on.describe("keep the variables of each folder's last runs, for -c"),
  session_code: on.describe("show a session's earlier code to the model"),

  vertex: off.describe("send API models through Vertex AI"),
  llm_kwargs: z.record(z.string(), z.unknown()).optional().describe(
    "merged into every API request",
  ),

  cli_agents: z.record(z.string(), cliAgentSchema).optional()
    .describe("agent CLIs of your own, by name"),
  acp_agents: z.record(z.string(), acpAgentSchema).optional()
    .describe("ACP agents of your own, by name"),
  cli_allow_api_key: off.describe("run a cli: agent although a key moves billing off its login"),
  cli_allow_extra_usage: off.describe("go on, for money, once the plan's allowance is spent"),
  cli_minimal: off.describe("add the agent's minimal_args; needs its API key"),
  cli_native_tools: z.enum(["error", "warn", "off"]).default("error")
    .describe("what to do when an agent CLI uses a tool of its own"),

  web_search: off.describe("open the agent CLI's own web search, for the root agent only"),

  transcripts: off.describe("keep each agent CLI's raw stream beside the log"),
  log_dir: path.default("logs").describe("folder of the run logs"),
  output_dir: path.optional()
    .describe("folder of the files that a run writes; by default beside the log, named after it"),
  prefix: fileName.default("run")
    .describe("start of the log's file name"),
  verbosity: z.enum(["silent", "summary", "full"]).default("summary")
    .describe("how much progress goes to stderr"),
});

export type Settings = z.output<typeof settingsSchema>;

/** Whether the model's code can do more than read the input and write its own files. */
export function hasTools({ tools = [], allow_hosts = [], mcp_servers = {} }: Settings): boolean {
  return [...tools, ...allow_hosts, ...Object.keys(mcp_servers)].length > 0;
}

/** These decide how much a run may spend, so a log can lower the limits but not raise them. */
export const SPENDING_LIMITS = [
  "max_money_spent",
  "max_completion_tokens",
  "max_global_calls",
] satisfies (keyof Settings)[];

/**
 * All that a log may hold, and that a resume takes from anyone's log. A setting belongs here only if
 * it cannot hold a key, name a program, widen what a run may do, or let it spend more.
 */
const LOGGED_SETTINGS: readonly string[] = [
  ...SPENDING_LIMITS,
  "primary_agent",
  "sub_agent",
  "instruction",
  "output_schema",
  "encoding",
  "hidden",
  "no_ignore",
  "cache",
  "max_prompt_tokens",
  "max_calls_per_subagent",
  "max_depth",
  "max_concurrency",
  "run_timeout_ms",
  "api_timeout_ms",
  "api_max_retries",
  "exec_timeout_ms",
  "max_memory_mb",
  "truncate_len",
  "enable_structured_io",
  "enable_compression_guard",
  "compression_min_chars",
  "compression_ratio",
  "enable_tools",
  "inherit_tools",
  "inherit_mcp",
  "session_id",
  "follow_ups",
  "session_code",
  "vertex",
  "transcripts",
  "log_dir",
  "prefix",
  "verbosity",
] satisfies (keyof Settings)[];

export type Layer = Record<string, unknown>;

/** The settings that a log may hold, and the private ones that are not at their defaults. */
export function splitPrivate(layer: Layer): { open: Layer; withheld: Layer } {
  const defaults: Layer = settingsSchema.parse({});
  const { open = [], withheld = [] } = Object.groupBy(
    Object.entries(layer),
    ([key]) => LOGGED_SETTINGS.includes(key) ? "open" : "withheld",
  );
  const inUse = withheld.filter(([key, value]) => value !== defaults[key]);
  return { open: Object.fromEntries(open), withheld: Object.fromEntries(inUse) };
}

/** What it takes to reach an agent, and no more. `verify` runs on these alone. */
export const AGENT_SETTINGS = [
  "cli_agents",
  "acp_agents",
  "cli_allow_api_key",
  "cli_allow_extra_usage",
  "vertex",
  "llm_kwargs",
  "max_money_spent",
  "prices",
  "log_dir",
] satisfies (keyof Settings)[];
