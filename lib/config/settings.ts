/**
 * The one schema of the settings: the source of the config keys, the flags and their defaults.
 * @module
 */

import { z } from "zod";
import { cliAgentSchema } from "./cli_agent.ts";

/** The longest delay that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

const count = z.int().positive();
const milliseconds = count.max(MAX_TIMER_MS);
const off = z.boolean().default(false);

export const settingsSchema = z.strictObject({
  primary_agent: z.string().min(1).optional()
    .describe("the root agent's model, such as cli:claude-code?model=sonnet"),
  sub_agent: z.string().min(1).optional()
    .describe("the model of sub-calls and child agents; the primary agent if unset"),
  output_schema: z.record(z.string(), z.unknown()).optional()
    .describe("JSON Schema that the answer must meet"),

  encoding: z.string().min(1).optional().describe(
    "of text inputs; UTF-8, or as a BOM says, if unset",
  ),
  hidden: off.describe("take hidden files from folders too"),
  no_ignore: off.describe("take files that a .gitignore names from folders too"),

  max_money_spent: z.number().positive().default(2).describe("dollars for the whole run"),
  max_completion_tokens: count.default(500_000).describe("output tokens for the whole run"),
  max_prompt_tokens: count.default(200_000).describe("input tokens of any one call"),
  max_global_calls: count.optional().describe("model calls in the whole run"),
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

  cli_agents: z.record(z.string(), cliAgentSchema).optional()
    .describe("agent CLIs of your own, by name"),
  cli_allow_api_key: off.describe("run a cli: agent although a key moves billing off its login"),
  cli_minimal: off.describe("add the agent's minimal_args; needs its API key"),
  cli_native_tools: z.enum(["error", "warn", "off"]).default("error")
    .describe("what to do when an agent CLI uses a tool of its own"),

  web_search: off.describe("open the agent CLI's own web search, for the root agent only"),

  transcripts: off.describe("keep each agent CLI's raw stream beside the log"),
  log_dir: z.string().min(1).default("logs").describe("folder of the run logs"),
  prefix: z.string().regex(/^[^/\\]+$/, "Must be a name with no slash").default("run")
    .describe("start of the log's file name"),
  verbosity: z.enum(["silent", "summary", "full"]).default("summary")
    .describe("how much progress goes to stderr"),
});

export type Settings = z.output<typeof settingsSchema>;
