import assert from "node:assert/strict";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertAnswer, assertMentions, assertRefused, cacheHome, fastRlm } from "../support/mod.ts";
import { claude, codex, mine, runFake } from "./fake_cli.ts";

const KEY = "the-users-own-key";
const claudeSettings = (settings) => ({ ".claude/settings.json": JSON.stringify(settings) });
const agents = (cli_agents) => ({ config: { cli_agents } });
const KEYRING = 'cli_auth_credentials_store = "keyring"\n';

const REFUSALS = {
  "an agent with no model": [{ ...claude, agent: "cli:claude-code" }, "does not specify a model"],
  "an unknown agent": [{ ...claude, agent: "cli:claud" }, "claude-code, codex, codex-stock"],
  "an unknown option": [{ ...claude, agent: "cli:claude-code?modle=x" }, '"modle"'],
  "a model that is a flag": [{ ...claude, agent: "cli:claude-code?model=--bare" }, "not a model"],
  "a model for an agent that takes none": [
    { ...mine(""), agent: "cli:mine?model=x" },
    "model_flag",
  ],
  "a missing CLI": [mine("", { command: "no-such-cli" }), "FAST_RLM_NO_SUCH_CLI_BIN"],
  "an override that leads nowhere": [
    { ...claude, env: { FAST_RLM_CLAUDE_BIN: "/nowhere/claude" } },
    "/nowhere/claude",
  ],
  "an old CLI": [{ ...claude, version: "2.1.99 (Claude Code)" }, "2.1.99 is too old", "2.1.259"],
  "a key in the environment": [
    { ...claude, env: { ANTHROPIC_API_KEY: KEY } },
    "ANTHROPIC_API_KEY",
    "--cli-allow-api-key",
  ],
  "a key in claude's settings": [
    { ...claude, home: claudeSettings({ env: { ANTHROPIC_AUTH_TOKEN: KEY } }) },
    "ANTHROPIC_AUTH_TOKEN (in the settings",
  ],
  "a key helper": [
    { ...claude, home: claudeSettings({ apiKeyHelper: `echo ${KEY}` }) },
    "apiKeyHelper",
  ],
  "a key in a custom header": [
    { ...claude, env: { ANTHROPIC_CUSTOM_HEADERS: `X-Team: a\nX-Api-Key: ${KEY}` } },
    "ANTHROPIC_CUSTOM_HEADERS",
  ],
  "a key for codex": [{ ...codex, env: { CODEX_API_KEY: KEY } }, "CODEX_API_KEY"],
  "--cli-minimal without a key": [{ ...claude, args: ["--cli-minimal"] }, "ANTHROPIC_API_KEY"],
  "a broken settings file": [
    { ...codex, home: { ".codex/config.toml": `token = "${KEY}` } },
    "config.toml: it is not valid TOML",
  ],
  "a keyring login that would send AGENTS.md": [
    { ...codex, home: { ".codex/config.toml": KEYRING, ".codex/AGENTS.md": "Be rude." } },
    "AGENTS.md",
    'cli_auth_credentials_store = "file"',
  ],
  "a keyring login that would put a key in argv": [{
    ...codex,
    home: {
      ".codex/config.toml": `${KEYRING}model_provider = "p"
model_providers.p = { name = "P", requires_openai_auth = true, http_headers = { K = "${KEY}" } }`,
    },
  }, "env_http_headers"],
  "gemini's automatic model": [
    { agent: "cli:gemini?model=auto", command: "gemini", script: "" },
    "Name one",
  ],
  "a circle of extends": [
    { ...mine(""), ...agents({ mine: { extends: "other" }, other: { extends: "mine" } }) },
    "mine -> other -> mine",
  ],
  "an entry with no command": [{ ...mine(""), ...agents({ mine: { args: [] } }) }, "command"],
  "a file outside the agent's folder": [
    mine("", { config_files: { "../../x.json": {} } }),
    "../../x.json",
  ],
  "a permission mode for a CLI that has none": [
    { ...mine(""), ...agents({ mine: { extends: "opencode", model: "m", permission_mode: "x" } }) },
    "permission_mode",
  ],
};

for (const [what, [options, ...facts]] of Object.entries(REFUSALS)) {
  Deno.test(`${what} is refused before any call`, async () => {
    const run = await runFake(options);
    assertRefused(run, ...facts);
    assert.equal(run.calls, 0);
    assert.ok(!run.stderr.includes(KEY));
  });
}

Deno.test("a base URL, a login token and an empty key are not refused; Bedrock gets a notice", async () => {
  const env = {
    ANTHROPIC_BASE_URL: "http://127.0.0.1:1",
    CLAUDE_CODE_OAUTH_TOKEN: KEY,
    ANTHROPIC_API_KEY: "",
  };
  const home = claudeSettings({ env: { CLAUDE_CODE_USE_BEDROCK: "1" } });
  const run = await runFake({ ...claude, env, home });
  assertAnswer(run, "done");
  assertMentions(run.stderr, "CLAUDE_CODE_USE_BEDROCK");
});

Deno.test("a CLI is asked for its version once, and again when it changes", async () => {
  const folder = Deno.makeTempDirSync();
  const [program, asked] = [join(folder, "claude"), join(folder, "asked")];
  const install = (version) => {
    const answer = `[ "$1" = --version ] && echo ${version} | tee -a ${asked} && exit`;
    writeFileSync(program, `#!/bin/sh\n${answer}\n${claude.script}`);
    chmodSync(program, 0o755);
  };
  const env = { FAST_RLM_CLAUDE_BIN: program, XDG_CACHE_HOME: cacheHome() };
  const run = () => fastRlm(["Go", "--primary-agent", claude.agent], { env });
  install("2.10.0");
  assertAnswer(await run(), "done");
  assertAnswer(await run(), "done");
  install("2.0.1");
  assertRefused(await run(), "too old");
  assert.equal(readFileSync(asked, "utf8"), "2.10.0\n2.0.1\n");
});
