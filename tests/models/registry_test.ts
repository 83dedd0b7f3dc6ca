import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { cliAgentSchema } from "../../lib/config/cli_agent.ts";
import { parseYaml } from "../../lib/config/yaml.ts";
import { findPreset, PRESETS } from "../../lib/models/cli/registry.ts";
import { assertAnswer, assertExit, assertMentions, repl } from "../support/mod.ts";
import { ANSWER, claude, codex, CODEX_TURN, mine, print, runFake } from "./fake_cli.ts";

const NOTE_ARGS = `printf '%s\\0' "$@" > "$NOTES/args"\n`;
const argsOf = (run) => run.note("args").split("\0").slice(0, -1);

Deno.test("every preset is listed, and is an entry that a user could have written", () => {
  const files = readdirSync(new URL("../../presets", import.meta.url))
    .filter((name) => name.endsWith(".yaml"));
  assert.deepEqual([...PRESETS.keys()].map((name) => `${name}.yaml`).sort(), files.sort());
  for (const text of PRESETS.values()) cliAgentSchema.parse(parseYaml(text));
});

Deno.test("arguments come in the documented order, and the prompt last", async () => {
  const run = await runFake(mine(NOTE_ARGS + print(ANSWER), {
    args: ["run", "{{unknown}}"],
    minimal: true,
    minimal_args: ["--small"],
    model_flag: "-m",
    model: "{{home}}",
    system_prompt_flag: "--system",
    permission_mode: "plan",
    extra_args: ["--extra"],
    prompt_via: "arg",
  }));
  assertAnswer(run, "done");
  const args = argsOf(run);
  assert.deepEqual(args.slice(0, 6), [
    "run",
    "{{unknown}}",
    "--small",
    "-m",
    "{{home}}",
    "--system",
  ]);
  assert.deepEqual(args.slice(7, -1), ["--permission-mode", "plan", "--extra"]);
  assert.match(args.at(-1), /^### USER\n/);
});

Deno.test("with no way to pass a system prompt, it leads the history on stdin", async () => {
  const script = `cat > "$NOTES/prompt"
if grep -q '### ASSISTANT' "$NOTES/prompt"; then ${print(ANSWER)} else ${print(repl("6 * 7"))} fi`;
  const run = await runFake(mine(script));
  assertAnswer(run, "done");
  assert.match(
    run.note("prompt"),
    /^.*FINAL.*\n### USER\n.*\n### ASSISTANT\n.*6 \* 7.*\n### USER\n.*42/s,
  );
});

Deno.test("an agent runs in a private folder with its files and variables, which is then removed", async () => {
  const script = `{ cat conf/a.json; echo; echo "$GREETING $GONE $LD_PRELOAD"
ls -ld . conf/a.json | cut -c1-10; } > "$NOTES/seen"\n${print(ANSWER)}`;
  const entry = {
    config_files: { "conf/a.json": { on: true } },
    env: { GREETING: "hi", GONE: null },
  };
  const run = await runFake({ ...mine(script, entry), env: { GONE: "here", LD_PRELOAD: "" } });
  assertAnswer(run, "done");
  assert.equal(run.note("seen"), '{"on":true}\nhi  \ndrwx------\n-rw-------\n');
  assert.deepEqual(run.leftovers, []);
});

Deno.test("an entry that extends its own preset keeps the guards and adds its own settings", async () => {
  const entry = { extends: "claude-code", model: "opus", extra_args: ["--effort", "low"] };
  const run = await runFake({
    ...claude,
    agent: "cli:claude-code?warm=false",
    script: NOTE_ARGS + claude.script,
    config: { cli_agents: { "claude-code": entry } },
  });
  assertAnswer(run, "done");
  assert.deepEqual(argsOf(run).slice(-4), ["--model", "opus", "--effort", "low"]);
  assert.ok(argsOf(run).includes("--safe-mode"));
  assert.doesNotMatch(run.stderr, /guards/);
});

Deno.test("an entry that replaces a preset is launched as written, with a warning", async () => {
  const entry = { command: "claude", args: ["-p"], extract: { kind: "json", path: "result" } };
  const run = await runFake({
    ...claude,
    agent: "cli:claude-code?warm=false",
    script: NOTE_ARGS + print({ result: ANSWER }),
    config: { cli_agents: { "claude-code": entry } },
  });
  assertAnswer(run, "done");
  assert.deepEqual(argsOf(run), ["-p"]);
  assertMentions(run.stderr, "none of its guards");
});

const SHELL_CALL = { type: "item.completed", item: { type: "command_execution", exit_code: 0 } };
const usingShell = (config) => ({ ...codex, script: print(SHELL_CALL, ...CODEX_TURN), config });

Deno.test("an agent that uses its own tools is ended, and fails the run", async () => {
  const run = await runFake({ ...codex, script: `${print(SHELL_CALL)}sleep 1000` });
  assertExit(run, 1);
  assertMentions(run.stderr, "used its own tools", "command_execution");
  assert.equal(run.calls, 1);
});

Deno.test("cli_native_tools can turn tool use into a warning, or into nothing", async () => {
  const warned = await runFake(usingShell({ cli_native_tools: "warn" }));
  assertAnswer(warned, "done");
  assertMentions(warned.stderr, "used its own tools");
  const quiet = await runFake(usingShell({ cli_native_tools: "off" }));
  assertAnswer(quiet, "done");
  assert.doesNotMatch(quiet.stderr, /own tools/);
});

Deno.test("removing an agent's folder leaves what its links point to", async () => {
  const entry = { links: { "../home/keys": "{{home}}/keys" } };
  const script = `cp ../home/keys/a "$NOTES/seen"\n${print(ANSWER)}`;
  const run = await runFake({ ...mine(script, entry), home: { "keys/a": "mine" } });
  assertAnswer(run, "done");
  assert.equal(run.note("seen"), "mine");
  assert.deepEqual(readdirSync(`${run.home}/keys`), ["a"]);
});

Deno.test("an entry's own values come from files, the environment and the CLI, and pick its cases", async () => {
  const entry = {
    values: {
      user: { file: ["{{home}}/a.json", "{{home}}/b.toml"], relative_after: "@" },
      tier: ["{{env.NO_SUCH}}", { json: "{{env.TIERS}}", match: { on: true } }],
      has_login: { exists: "{{home}}/a.json" },
      skills: { find: { name: "S.md", under: "{{home}}/s" }, each: { off: "{{item}}" } },
      listed: { run: ["list"], cache: true, path: "id" },
    },
    env: { SEEN: "{{user.a}} {{user.b}} {{tier.name}} {{skills}} {{listed}}" },
    cases: [{
      when: { has_login: true, role: "root" },
      args: ["-x"],
      notice: "Tier {{tier.name}}",
    }],
  };
  const script = `[ "$1" = list ] && echo '{"id": 7}' && exit
echo "$SEEN $1" > "$NOTES/seen"\n${print(ANSWER)}`;
  const run = await runFake({
    ...mine(script, entry),
    home: { "a.json": '{"a": "@key"}', "b.toml": "b = 2", "s/x/S.md": "" },
    env: { TIERS: '[{"name": "free"}, {"name": "pro", "on": true}]' },
  });
  assert.equal(run.note("seen"), `@${run.home}/key 2 pro [{"off":"${run.home}/s/x/S.md"}] 7 -x\n`);
  assertMentions(run.stderr, "Tier pro");
});

Deno.test("an entry that changes one setting in a preset's file keeps the guards there", () => {
  const file = "../home/codex/config.toml";
  const mine = { extends: "codex", config_files: { [file]: { features: { goals: true } } } };
  const { features } = findPreset("mine", { mine }).config_files[file];
  assert.deepEqual([features.goals, features.shell_tool], [true, false]);
});
