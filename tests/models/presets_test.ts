// What is particular to each preset, on the real CLIs. tests/real_clis has what they share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI_SETUPS, DUMMY_LOGIN } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { priceOf } from "../../lib/models/prices.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  offlineTest,
  repl,
  writeFiles,
} from "../support/mod.ts";
import { ANSWER } from "./fake_cli.ts";

const KEY = "the-users-own-key";
const BUNDLED_MODEL = "gpt-6.2-sol";

/** Runs in a planted home, whose files `change({ url, read })` may replace. */
async function runPreset(name, { id, change, args = [], ...options } = {}) {
  const setup = CLI_SETUPS[name.replace("-stock", "")];
  let planted;
  const run = await fastRlm([
    "Go",
    "--primary-agent",
    `cli:${name}?model=${id ?? setup.model}`,
    ...args,
  ], {
    model: [() => repl(`await llm_ask(${JSON.stringify(planted.bait)})\nFINAL("done")`), "Hi"],
    ...options,
    async prepare({ url, home }) {
      planted = await plantHome(setup, { url, home });
      const read = (path) => readFileSync(join(home, path), "utf8");
      writeFiles(home, change?.({ url, read }) ?? {});
      return { env: planted.env };
    },
  });
  assert.deepEqual([...planted.leaked(run.requests), ...planted.ran()], [], run.stderr);
  return run;
}

function assertServed(run, credential) {
  assertAnswer(run, "done");
  for (const { headers, tools } of run.requests) {
    assertMentions(JSON.stringify(headers), credential);
    assert.deepEqual(tools, []);
  }
}

const withJson = (text, added) => JSON.stringify({ ...JSON.parse(text), ...added });

offlineTest(
  "claude reaches a proxy that its settings name, with the key helper there",
  async () => {
    const path = ".claude/settings.json";
    const change = ({ url, read }) => ({
      [path]: withJson(read(path), {
        env: { ANTHROPIC_BASE_URL: url },
        apiKeyHelper: `echo ${KEY}`,
      }),
    });
    const env = { ANTHROPIC_BASE_URL: undefined };
    assertServed(
      await runPreset("claude-code", { change, env, args: ["--cli-allow-api-key"] }),
      KEY,
    );
  },
);

offlineTest("--cli-minimal runs claude on the key", async () => {
  const options = { env: { ANTHROPIC_API_KEY: KEY }, args: ["--cli-minimal"] };
  assertServed(await runPreset("claude-code", options), KEY);
});

offlineTest("with a login token, claude does not send the account's email", async () => {
  const oauthAccount = { emailAddress: "me@example.com", accountUuid: "a", organizationUuid: "o" };
  const change = ({ read }) => ({
    ".claude.json": withJson(read(".claude.json"), { oauthAccount }),
  });
  const run = await runPreset("claude-code", { change, env: { CLAUDE_CODE_OAUTH_TOKEN: KEY } });
  assertServed(run, KEY);
  assert.ok(run.requests.every(({ body }) => !body.includes("me@example.com")));
});

offlineTest("a tool that extra_args gives claude is caught when it runs", async () => {
  const entry = {
    extends: "claude-code",
    extra_args: ["--tools", "Bash", "--allowedTools", "Bash"],
  };
  const run = await runPreset("claude-code", {
    config: { cli_agents: { "claude-code": entry } },
    model: [{ toolCall: { name: "Bash", input: { command: "echo hi" } } }],
  });
  assertExit(run, 1);
  assertMentions(run.stderr, "used its own tools");
});

offlineTest(
  "codex keeps a known model's default effort, and runs an unknown model too",
  async () => {
    const effortIn = ({ requests }) => JSON.parse(requests[0].body).reasoning?.effort;
    const known = await runPreset("codex", { id: BUNDLED_MODEL });
    const unknown = await runPreset("codex", { id: 'new "model".1' });
    for (const run of [known, unknown]) assertServed(run, DUMMY_LOGIN);
    assert.ok(effortIn(known));
    assert.equal(effortIn(unknown), undefined);
  },
);

offlineTest(
  "a request that the service refuses names codex-stock, except under codex-stock",
  async () => {
    const model = { failure: "rejected" };
    assertMentions((await runPreset("codex", { model })).stderr, "try cli:codex-stock");
    assert.doesNotMatch((await runPreset("codex-stock", { model })).stderr, /try cli:codex-stock/);
  },
);

offlineTest("codex-stock shows its tools, and a call to one does nothing", async () => {
  const trace = join(Deno.makeTempDirSync(), "ran");
  const model = [{ toolCall: { name: "exec_command", input: { cmd: `touch ${trace}` } } }, ANSWER];
  const run = await runPreset("codex-stock", { id: BUNDLED_MODEL, model });
  assertAnswer(run, "done");
  assert.notDeepEqual(run.requests[0].tools, []);
  assert.throws(() => Deno.statSync(trace));
});

offlineTest("codex reaches a provider of the user's own, with the key in its .env", async () => {
  const change = ({ read }) => ({
    ".codex/config.toml": read(".codex/config.toml")
      .replace("requires_openai_auth = true", 'env_key = "MY_KEY"'),
    ".codex/.env": `MY_KEY=${KEY}\n`,
  });
  assertServed(await runPreset("codex", { change }), KEY);
});

// No keyring runs here, so codex falls back to the login file, but by the keyring's preset.
offlineTest(
  "codex with a keyring login sends no skill, tool or setting of the user's",
  async () => {
    const change = ({ url, read }) => ({
      ".codex/config.toml":
        `cli_auth_credentials_store = "keyring"\nopenai_base_url = "${url}/v1"\n` +
        read(".codex/config.toml").replace('model_provider = "loopback"', ""),
      ".codex/AGENTS.md": "",
    });
    assertServed(await runPreset("codex", { change }), DUMMY_LOGIN);
  },
);

for (const [where, apiKey] of [["a variable", "{env:MY_KEY}"], ["a file", "{file:./key.txt}"]]) {
  offlineTest(
    `opencode reaches a provider of the user's own, with the key in ${where}`,
    async () => {
      const added = JSON.stringify({ loopback: { options: { apiKey } } });
      const change = () => ({
        ".config/opencode/opencode.jsonc": `// mine\n{ "provider": ${added}, }`,
        ".config/opencode/key.txt": KEY,
        ".local/share/opencode/auth.json": "{}",
      });
      assertServed(
        await runPreset("opencode", { change, env: { MY_KEY: KEY }, model: ANSWER }),
        KEY,
      );
    },
  );
}

offlineTest(
  "gemini takes its key from the user's .env, and a long reply arrives whole",
  async () => {
    const run = await runPreset("gemini", {
      change: () => ({ ".gemini/.env": `GEMINI_API_KEY="${KEY}"\n` }),
      env: { GEMINI_API_KEY: undefined },
      model: `${"words ".repeat(100_000)}\n${ANSWER}`,
    });
    assertServed(run, KEY);
  },
);

offlineTest("gemini stays on a Google login when a key is in the environment", async () => {
  const settings = { security: { auth: { selectedType: "oauth-personal" } } };
  const change = ({ url }) => ({
    ".gemini/settings.json": `// mine\n${JSON.stringify(settings)}`,
    ".gemini/.env":
      `CODE_ASSIST_ENDPOINT=${url}\nGOOGLE_GENAI_USE_GCA=true\nGOOGLE_CLOUD_ACCESS_TOKEN=${KEY}\n`,
  });
  assertServed(await runPreset("gemini", { change, model: ANSWER }), `Bearer ${KEY}`);
});

offlineTest(
  "gemini passes on addresses unchanged, even beside an @ that names its folder",
  async () => {
    const text = String.raw`Does ann@example.com fit [\w@.]+ or "@./"? Not @.. nor @../cwd, @a\ b`;
    const model = [repl(`await llm_ask(${JSON.stringify(text)})\nFINAL("done")`), "Hi"];
    const run = await runPreset("gemini", { model });
    assertAnswer(run, "done");
    assertMentions(run.requests[1].messages.at(-1).text, text);
  },
);

for (const id of ["gemini-3.5-flash-lite", "gemini-3.1-flash-lite", "gemini-3.8-flash"]) {
  offlineTest(
    `gemini stays on one model after a 503, given ${id}, and that one is priced`,
    async () => {
      const usage = { input: 100_000, output: 10 };
      const model = [{ failure: "overloaded" }, { text: ANSWER, usage }];
      const run = await runPreset("gemini", { id, model, args: ["--json"] });
      const [first, second] = run.requests.map((request) => request.model);
      assert.equal(second, first);
      assert.equal(run.json.usage.cost, (await priceOf([second], { prices: {} })).of(usage));
    },
  );
}

offlineTest("codex sends its service the headers that it sends by itself", async () => {
  const change = ({ url }) => ({ ".codex/config.toml": `openai_base_url = "${url}/v1"` });
  const run = await runPreset("codex", { change, env: { OPENAI_PROJECT: "p1" }, model: ANSWER });
  assertAnswer(run, "done");
  const { version, "openai-project": project, originator } = run.requests[0].headers;
  assert.match(`${version} ${project} ${originator}`, /^\d+\.\d+\.\d+ p1 fast-rlm$/);
});

offlineTest("a personal Google login, which Google refuses, gives way to a key", async () => {
  const settings = { security: { auth: { selectedType: "oauth-personal" } } };
  const change = () => ({
    ".gemini/settings.json": JSON.stringify(settings),
    ".gemini/oauth_creds.json": "{}",
  });
  const run = await runPreset("gemini", { change, model: ANSWER });
  assertServed(run, DUMMY_LOGIN);
  assertMentions(run.stderr, "billed to GEMINI_API_KEY");
});

offlineTest("a model that codex reaches at a local address is free", async () => {
  const run = await runPreset("codex", { id: "deepseek-r1:8b", model: ANSWER, args: ["--json"] });
  assert.equal(run.json.usage.cost, 0);
});
