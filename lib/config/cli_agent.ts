/**
 * One entry of `cli_agents`. The presets are written in the same schema. No field has a default
 * here, since a default would hide the value of the entry that this one extends.
 * @module
 */

import { isAbsolute, normalize } from "node:path";
import { z } from "zod";

const text = z.string().min(1);
const strings = z.array(z.string());
const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const regex = text.refine(isRegex, "is not a regular expression");
const paths = z.union([text, z.array(text)]);

export type Condition =
  | z.infer<typeof scalar>
  | Condition[]
  | { regex: string }
  | { exists: boolean }
  | { not: Condition };

const condition: z.ZodType<Condition> = z.lazy(() =>
  z.union([
    scalar,
    z.array(condition),
    z.strictObject({ regex }),
    z.strictObject({ exists: z.boolean() }),
    z.strictObject({ not: condition }),
  ])
);
const conditions = z.record(z.string(), condition);
const match = z.union([conditions, z.array(conditions)]);

const extract = z.strictObject({
  kind: z.enum(["text", "json", "jsonl"]).describe("What stdout is."),
  match: match.describe("The events that hold the text.").optional(),
  path: text.describe("Where the text is in an event.").optional(),
  join: z.boolean().describe("Join every match, instead of taking the last.").optional(),
  reset: match.describe("An event that discards the text before it.").optional(),
}).refine(({ kind, path }) => kind === "text" || path, "needs a path unless its kind is text");

const usage = z.strictObject({
  kind: z.enum(["json", "jsonl"]).describe("What stdout is."),
  match: match.describe("The events that hold the counts."),
  sum: z.boolean().describe("Add up every match, instead of taking the last."),
  input: paths.describe("Prompt tokens, cached ones included. A list is summed."),
  output: paths.describe("Completion tokens, reasoning included."),
  total: paths.describe("All tokens. What input and output leave of it counts as reasoning."),
  cached: paths.describe("Prompt tokens read from a cache."),
  cache_write: paths.describe("Prompt tokens written to a cache."),
  model: paths.describe("The id of the model that answered, or a map whose last key is that id."),
  reasoning: paths.describe("Reasoning tokens."),
  cost: paths.describe("Dollars."),
  iterations: z.strictObject({ path: text, input: paths.optional() })
    .describe("A list of inner calls. The largest gives the prompt tokens."),
}).partial();

const source = z.strictObject({
  when: match.describe("Use this source only if the earlier values match."),
  value: z.json().describe("A template."),
  file: paths.describe("A JSON, TOML or .env file to read. Several are merged."),
  relative_after: regex.describe("What precedes a path in it that is relative to the file."),
  json: text.describe("JSON text to parse."),
  exists: text.describe("A path. True if a file with content is there; it is not read."),
  find: z.strictObject({ name: text, under: text }).describe("The paths of the files so named."),
  run: strings.describe("Arguments that make the command print JSON."),
  cache: z.boolean().describe("Keep what `run` gave until the command changes. Not for secrets."),
  path: text.describe("The part to take."),
  match: match.describe("Take the first item of the list that matches."),
  each: z.json().describe("A template for each `{{item}}` of the list."),
}).partial();
const sourceOrTemplate = z.union([z.string(), source]);

const privatePath = text.refine(
  (path) => !isAbsolute(path) && !/^\.\.\/\.\.(\/|$)/.test(normalize(path)),
  "must be a relative path inside the agent's private folder",
);
const env = z.record(text, z.union([scalar, strings]));
const jsonMap = z.record(z.string(), z.json());
const configFiles = z.record(privatePath, z.json());
const configArgs = z.strictObject({
  flag: text,
  from: privatePath.describe("One of `config_files`, whose settings come first.").optional(),
  settings: jsonMap,
});

const agentCase = z.strictObject({
  when: match.describe("What `values` must match."),
  refuse: text.describe("Refuse to run, with this reason.").optional(),
  api_key: text.describe("Names a key that moves billing off the login.").optional(),
  notice: text.describe("Tell the user this.").optional(),
  args: strings.describe("Added to `args`.").optional(),
  env: env.describe("Added to `env`.").optional(),
  config_files: configFiles.describe("Merged into `config_files`, at every depth.").optional(),
  config_args: configArgs.describe("Replaces `config_args`.").optional(),
});

const errorFlag = z.strictObject({
  path: text.describe("A field that is set in that event."),
  match: match.describe("What that event matches."),
  message_path: paths.describe("Where the reason is."),
  detail_path: paths.describe("Where any event has the HTTP status, an error code or a wait."),
}).partial().refine(({ path, match }) => path || match, "needs a path or a match");

const stopRule = z.strictObject({
  match: match.describe("An event, or `{stderr: …}` for a line of stderr."),
  times: z.int().positive().describe("Stop only when it has come this often.").optional(),
  wait_ms: z.int().positive().describe("Time for the CLI to give its own reason.").optional(),
});

const errorRule = z.strictObject({
  match: match.describe("Tested on `message`, `event`, `exit`, `stderr` and the `values`."),
  failure: z.enum([
    "transient",
    "rate_limit",
    "too_long",
    "rejected",
    "unknown",
    "usage_limit",
    "fatal",
  ]),
  hint: text.describe("What the user can do about it.").optional(),
  fallback: z.boolean().describe("Try the built-in rules before this one.").optional(),
});

const login = z.strictObject({
  when: match.describe("There is one if the `values` match.").optional(),
  args: strings.describe("Or if the command succeeds with these arguments.").optional(),
  hint: text.describe("How to log in."),
});

export const basics = z.strictObject({
  extends: text.describe("The preset or registered agent to start from."),
  command: text.describe("The executable."),
  args: strings.describe("Its arguments."),
  extra_args: strings.describe("Arguments that follow all the others."),
  config_args: configArgs.describe("Settings passed as `FLAG key=TOML`, one pair each."),
  model_flag: text.describe("The flag that selects the model. With it, a model is required."),
  model: text.describe("The model to use when `?model=` names none."),
  efforts: strings.describe("The levels that `?effort=` can take. Templates get it as `effort`."),
  plain_effort: text.describe("The effort of a call with no REPL, when `?effort=` names none."),
  permission_mode: text.describe("The CLI's own permission mode."),
  permission_mode_flag: text.nullable().describe("Its flag, if not `--permission-mode`."),
  system_prompt_flag: text.describe("The flag that takes the system prompt's text."),
  system_prompt_file: privatePath.nullable().describe("A file to write the system prompt to."),
  prompt_via: z.enum(["stdin", "arg"]).describe("How the prompt is passed. Default: stdin."),
  prompt_template: z.json().describe("Text or JSON around `{{prompt}}`."),
  image_flag: text.describe("The flag that takes an image, as `FLAG=PATH`."),
  image_blocks: z.boolean().describe("With images, `{{prompt}}` is a list of Anthropic's blocks."),
  stdout_via: z.enum(["pipe", "file"]).describe("`file` is for a CLI that cuts piped output."),
  env: env.describe("Environment variables to set, or with null to remove."),
  config_files: configFiles.describe("Files to write, by relative path."),
  links: z.record(privatePath, text.nullable()).describe("Links to files of the user's."),
  folder_prefix: z.string().regex(/^\w[\w.-]*$/, "must be a plain folder name")
    .describe("How the name of the agent's private folder starts."),
  user_settings: z.enum(["claude-code", "codex", "gemini", "opencode"])
    .describe("Whose settings to read for the login and the provider. They give the first values."),
  values: z.record(text, z.union([sourceOrTemplate, z.array(sourceOrTemplate)]))
    .describe("Named values for templates and cases, found once before the run."),
  cases: z.array(agentCase).describe("Refusals, notices and additions that depend on `values`."),
  login: login.describe("How `fast-rlm providers` tells whether there is a login."),
  forbid_env: strings.describe("Variables that move billing off the login."),
  minimal: z.boolean().describe("Turns `cli_minimal` on for this agent."),
  minimal_args: strings.describe("Arguments added under `cli_minimal`."),
  minimal_requires_env: strings.describe("Variables that `cli_minimal` then needs."),
  min_version: z.string().regex(/^\d+(\.\d+)*$/, "must be a version such as 1.2.3")
    .describe("The oldest `--version` that may run."),
  tested_versions: paths.describe("The versions that the entry was checked on."),
  timeout_ms: z.int().positive().describe("The limit on one call. Wins over `api_timeout_ms`."),
  extract: extract.describe("Where the reply is."),
  reasoning: extract.describe("Where the model's reasoning is."),
  usage: usage.describe("Where the token counts and the cost are."),
  early_usage: usage.describe("Counts that serve until those of `usage` have come."),
  finished: match.describe("An event without which the turn has failed."),
  truncated: match.describe("An event that says the reply reached the output limit."),
  output_limit: z.int().positive()
    .describe("For a CLI with no such event: the limit in tokens, thinking included."),
  extra_usage: match.describe("An event that says the plan is spent, and calls now cost money."),
  hides_extra_usage: z.boolean().describe("The CLI can move to paid usage without reporting it."),
  error_flag: errorFlag.describe("The event that marks a failure, and where its reason is."),
  stop_on: z.array(stopRule).describe("When to end the CLI and fail the call."),
  ignore_stderr: regex.describe("Lines of stderr that are not worth quoting."),
  errors: z.array(errorRule).describe("What kind of failure it was. The first match wins."),
  native_tool_events: z.array(conditions).describe("Events that mean the CLI ran its own tool."),
  allowed_tool_events: z.array(conditions).describe("Exceptions to `native_tool_events`."),
}).partial();

/** What one way of running the CLI changes in its entry. */
const mode = basics.omit({
  extends: true,
  command: true,
  user_settings: true,
  values: true,
  cases: true,
}).extend({
  model_flag: text.nullable().optional(),
});

export const acpFields = {
  readonly_mode: text.describe("The ACP session mode to select.").optional(),
  auth_method: text.describe("The ACP method to authenticate with.").optional(),
  session_title: text.describe("Names each ACP session, so that no request has to.").optional(),
  session: jsonMap.describe("More parameters for each new conversation.").optional(),
};

const warmMode = mode.extend({
  transport: z.enum(["claude-stream", "codex-app-server", "opencode-serve", "acp"]),
  when: match.describe("Keep the CLI running only if the `values` match.").optional(),
  args: strings.describe("Replaces `args`.").optional(),
  ...acpFields,
});

const fields = basics.extend({
  warm: warmMode.nullable().describe("How to keep the CLI running between calls.").optional(),
  drive: mode.describe("How to give the CLI the tools at `mcp_url`, for `?drive=mcp`.").optional(),
  web_search: mode.describe("How to open the CLI's own web search.").optional(),
});

export const cliAgentSchema = fields.superRefine((entry, context) => {
  for (const field of ["command", "extract"] as const) {
    if (entry.extends || entry[field]) continue;
    const message = "is required, unless the entry extends another";
    context.addIssue({ code: "custom", path: [field], message });
  }
});

export type CliAgentEntry = z.infer<typeof cliAgentSchema>;
export type Mode = z.infer<typeof mode>;
export type WarmMode = z.infer<typeof warmMode>;
export type Case = z.infer<typeof agentCase>;
export type MatchRule = z.infer<typeof match>;
export type Extract = z.infer<typeof extract>;
export type UsageFields = z.infer<typeof usage>;
export type ValueSource = z.infer<typeof source>;
export type ErrorRule = z.infer<typeof errorRule>;
/** An entry merged with the entries that it `extends`. */
export type Preset = CliAgentEntry & { command: string; extract: Extract };

function isRegex(pattern: string): boolean {
  try {
    new RegExp(pattern);
    return true;
  } catch {
    return false;
  }
}
