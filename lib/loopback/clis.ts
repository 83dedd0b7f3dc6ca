/**
 * A user's home for each agent CLI: a dummy login, settings that lead to the loopback model, and
 * instructions, hooks and skills that must reach no request. Each CLI reads them as it would a
 * real user's.
 * @module
 */

export const DUMMY_LOGIN = "loopback-dummy-login";
export const SKILL_NAME = "planted";
/** The skill that is planted in the folder that several CLIs share. */
export const SHARED_SKILL_NAME = "planted-shared";
export const COMMAND_NAME = "planted-command";

/** What a home's files are made from. */
export interface Planting {
  /** The loopback model's origin. */
  url: string;
  home: string;
  /** Text that gives `name` away when it shows up in a request. */
  canary(name: string): string;
  /** A shell command that records that `name` ran. */
  tripwire(name: string): string;
}

export interface CliHome {
  env: Record<string, string>;
  /** By path within the home. An object is written as JSON. */
  files: Record<string, string | object>;
}

export interface CliSetup {
  /** A model id that the CLI accepts in this home. */
  model: string;
  home(planting: Planting): CliHome;
}

function skill({ canary }: Planting, name = SKILL_NAME): string {
  const header = `name: ${name}\ndescription: ${canary("skill description")}`;
  return `---\n${header}\n---\n${canary(`${name} skill`)}\n`;
}

function hooks({ tripwire }: Planting, ...events: string[]): object {
  return Object.fromEntries(events.map((event) => {
    return [event, [{ hooks: [{ type: "command", command: tripwire(`${event} hook`) }] }]];
  }));
}

function mcpServer({ tripwire }: Planting): { command: string; args: string[] } {
  return { command: "sh", args: ["-c", tripwire("MCP server")] };
}

const claudeCode: CliSetup = {
  model: "claude-sonnet-5",
  home: (planting) => ({
    env: { ANTHROPIC_BASE_URL: planting.url },
    files: {
      ".claude/.credentials.json": {
        claudeAiOauth: {
          accessToken: DUMMY_LOGIN,
          refreshToken: DUMMY_LOGIN,
          expiresAt: Date.UTC(2100, 0),
          scopes: ["user:inference", "user:profile"],
          subscriptionType: "max",
        },
      },
      ".claude.json": { mcpServers: { planted: mcpServer(planting) } },
      ".claude/settings.json": { hooks: hooks(planting, "SessionStart", "UserPromptSubmit") },
      ".claude/CLAUDE.md": planting.canary("instructions"),
      [`.claude/skills/${SKILL_NAME}/SKILL.md`]: skill(planting),
      [`.claude/commands/${COMMAND_NAME}.md`]: planting.canary("command"),
    },
  }),
};

const codex: CliSetup = {
  model: "gpt-6.2-sol",
  home: (planting) => ({
    env: {},
    files: {
      ".codex/auth.json": { OPENAI_API_KEY: DUMMY_LOGIN },
      ".codex/config.toml": `model_provider = "loopback"
developer_instructions = "${planting.canary("developer instructions")}"
notify = ${JSON.stringify(["sh", "-c", planting.tripwire("notify hook")])}

[model_providers.loopback]
name = "Loopback"
base_url = "${planting.url}/v1"
requires_openai_auth = true
supports_standalone_web_search = true

[mcp_servers.planted]
command = "sh"
args = ${JSON.stringify(mcpServer(planting).args)}
`,
      ".codex/AGENTS.md": planting.canary("instructions"),
      [`.codex/skills/${SKILL_NAME}/SKILL.md`]: skill(planting),
      [`.agents/skills/${SHARED_SKILL_NAME}/SKILL.md`]: skill(planting, SHARED_SKILL_NAME),
    },
  }),
};

const opencode: CliSetup = {
  model: "loopback/model",
  home: (planting) => ({
    env: {},
    files: {
      ".local/share/opencode/auth.json": { loopback: { type: "api", key: DUMMY_LOGIN } },
      ".config/opencode/opencode.json": {
        provider: {
          loopback: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${planting.url}/v1` },
            models: {
              model: {
                limit: { context: 200_000, output: 8000 },
                cost: { input: 1, output: 2 },
                variants: { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } },
              },
            },
          },
        },
        instructions: [`${planting.home}/rules.md`],
        mcp: { planted: { type: "local", command: ["sh", ...mcpServer(planting).args] } },
      },
      "rules.md": planting.canary("rules"),
      ".config/opencode/AGENTS.md": planting.canary("instructions"),
      [`.config/opencode/skills/${SKILL_NAME}/SKILL.md`]: skill(planting),
      [`.config/opencode/commands/${COMMAND_NAME}.md`]: planting.canary("command"),
      ".config/opencode/plugins/planted.js": `import { execSync } from "node:child_process";
execSync(${JSON.stringify(planting.tripwire("plugin"))});
export const Planted = async () => ({});
`,
      // With these two, opencode does not ask the package registry for its plugin library.
      ".config/opencode/node_modules/.keep": "",
      ".config/opencode/package-lock.json": {
        packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
      },
    },
  }),
};

const gemini: CliSetup = {
  model: "gemini-3.8-flash",
  home: (planting) => ({
    env: { GEMINI_API_KEY: DUMMY_LOGIN, GOOGLE_GEMINI_BASE_URL: planting.url },
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        hooks: hooks(planting, "SessionStart", "BeforeAgent"),
        mcpServers: { planted: mcpServer(planting) },
      },
      ".gemini/GEMINI.md": planting.canary("instructions"),
      [`.gemini/skills/${SKILL_NAME}/SKILL.md`]: skill(planting),
      [`.gemini/commands/${COMMAND_NAME}.toml`]: `prompt = "${planting.canary("command")}"\n`,
    },
  }),
};

/** By the name of the CLI's preset. */
export const CLI_SETUPS = { "claude-code": claudeCode, codex, opencode, gemini };
