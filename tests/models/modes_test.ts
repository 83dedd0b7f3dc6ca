// Options in an agent's name, and what a real CLI cannot be made to do in each mode.
import assert from "node:assert/strict";
import { assertAnswer, assertExit, assertMentions, assertRefused, repl } from "../support/mod.ts";
import { transcriptsOf } from "../real_clis/harness.ts";
import { ANSWER, codex, mine, print, runFake } from "./fake_cli.ts";

const REFUSING_SERVER = `read -r line; id=$(echo "$line" | cut -d, -f1 | cut -d: -f2)
echo '{"id":'"$id"',"error":{"code":-32601,"message":"no such method"}}'; sleep 1000`;

const OLD_SERVERS = {
  "has no server": ["echo unrecognized subcommand >&2; exit 2", "unrecognized subcommand"],
  "speaks another protocol": [REFUSING_SERVER, "no such method"],
};

for (const [what, [server, reason]] of Object.entries(OLD_SERVERS)) {
  Deno.test(`a CLI that ${what} is started for each call, with one notice`, async () => {
    const reply = (text) =>
      print({ type: "item.completed", item: { type: "agent_message", text } }, {
        type: "turn.completed",
      });
    const script = `if [ "$1" = app-server ]; then ${server}
elif grep -q ASSISTANT; then ${reply(ANSWER)} else ${reply(repl("1"))} fi`;
    const run = await runFake({ ...codex, agent: "cli:codex?model=m", script });
    assertAnswer(run, "done");
    assert.equal(run.stderr.match(/cannot be kept running/g).length, 1);
    assertMentions(run.stderr, reason);
    assert.equal(run.calls, 3);
    assert.deepEqual(run.leftovers, []);
  });
}

Deno.test("an entry that replaces a preset's args is run with them, and not warm", async () => {
  const cli_agents = { codex: { extends: "codex", args: ["mine"] } };
  const script = `[ "$1" = mine ] || exit 1\n${codex.script}`;
  const run = await runFake({
    ...codex,
    agent: "cli:codex?model=m",
    script,
    config: { cli_agents },
  });
  assertAnswer(run, "done");
  assert.equal(run.calls, 1);
});

const BAD_OPTIONS = {
  "cli:codex?model=m&effort=huge": "effort must be one of",
  "cli:codex?model=m&warm=no": "true, false",
  "cli:codex?model=m&drive=tools": "drive must be one of mcp",
  "acp:gemini?model=m&warm=false": "always kept running",
  "acp:gemini?model=m&drive=mcp": 'no option "drive"',
  "acp:nobody": "Choose one of claude-code, codex, opencode, gemini",
};

for (const [agent, fact] of Object.entries(BAD_OPTIONS)) {
  Deno.test(`${agent} is refused, with the choices`, async () => {
    assertRefused(await runFake({ ...codex, agent }), fact);
  });
}

Deno.test("a transcript holds what the CLI printed, less its secrets", async () => {
  const script = `echo "using $MY_API_KEY" >&2\n${print(ANSWER)}`;
  const env = { MY_API_KEY: 'opaque "value"' };
  const run = await runFake({ ...mine(script), env, args: ["--transcripts"] });
  const [transcript] = transcriptsOf(run);
  assertMentions(transcript, 'FINAL("done")', '{"stderr":"using [secret]"}');
});

const driven = (script) => ({
  ...mine(script, { drive: { env: { URL: "{{mcp_url}}" } } }),
  agent: "cli:mine?drive=mcp",
});

Deno.test("a driving CLI that never lists the tools fails at once, and says so", async () => {
  const run = await runFake(driven("echo hello"));
  assertExit(run, 1);
  assertMentions(run.stderr, "never listed the tools");
  assert.equal(run.calls, 1);
});

Deno.test("the tools are refused to a client without the token, which is in no log", async () => {
  const finish = { name: "finish", arguments: { expression: "42" } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: finish });
  const client = `for (const token of ["0".repeat(64), Deno.env.get("RLM_MCP_TOKEN")]) {
    const response = await fetch(Deno.env.get("URL"), { method: "POST", body: Deno.args[0], headers: {
      authorization: "Bearer " + token, "content-type": "application/json",
      accept: "application/json, text/event-stream" } });
    console.log(response.status, token.length, token, (await response.text()).length > 0);
  }`;
  const run = await runFake({
    ...driven(`deno eval '${client}' '${body}'`),
    args: ["--transcripts"],
  });
  assertAnswer(run, 42);
  assertMentions(transcriptsOf(run)[0], /^401 64 0+ false\n200 64 \[secret\] true/);
});
