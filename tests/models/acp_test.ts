import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { acpAgentSchema } from "../../lib/config/acp_agent.ts";
import { parseYaml } from "../../lib/config/yaml.ts";
import { ACP_PRESETS } from "../../lib/models/acp/registry.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
} from "../support/mod.ts";
import { runFake } from "./fake_cli.ts";

const AGENT = `exec deno run -A --no-config '${join(import.meta.dirname, "fake_acp_agent.js")}'`;

function runMine(entry, script = AGENT) {
  const config = { acp_agents: { mine: { command: "mine", ...entry } } };
  return runFake({ agent: "acp:mine?model=large", command: "mine", script, config });
}

Deno.test("every ACP preset is listed, and is an entry that a user could have written", () => {
  const files = readdirSync(new URL("../../presets/acp", import.meta.url));
  assert.deepEqual([...ACP_PRESETS.keys()].map((name) => `${name}.yaml`).sort(), files.sort());
  for (const text of ACP_PRESETS.values()) acpAgentSchema.parse(parseYaml(text));
});

Deno.test("a registered ACP agent is set up as its entry says, and is denied its tool", async () => {
  const entry = { auth_method: "login", readonly_mode: "plan", env: { TOOL_STATUS: "failed" } };
  const run = await runMine(entry);
  assertAnswer(run, "done");
  const [, auth, , mode, model, prompt, permission] = run.note("heard").trim().split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual([auth.params.methodId, mode.params.modeId, model.params.modelId], [
    "login",
    "plan",
    "large",
  ]);
  assert.match(prompt.params.prompt[0].text, /FINAL.*### USER\n/s);
  assert.deepEqual(permission.result.outcome, { outcome: "selected", optionId: "reject_once" });
  assert.deepEqual(run.leftovers, []);
});

Deno.test("an ACP agent that runs its tool anyway fails the run", async () => {
  const run = await runMine({ env: { TOOL_STATUS: "completed" } });
  assertExit(run, 1);
  assertMentions(run.stderr, "used its own tools", "execute");
});

Deno.test("an ACP agent that does not start is quoted, and not tried again", async () => {
  const run = await runMine({}, "echo 'unknown command' >&2; exit 2");
  assertExit(run, 1);
  assertMentions(run.stderr, "exited with 2", "unknown command");
  assert.equal(run.calls, 1);
});

Deno.test("a bridge is installed once, and then runs in place of npx", async () => {
  const cache = Deno.makeTempDirSync();
  const entry = {
    command: "npx",
    args: ["-y", "my-bridge", "--stdio"],
    bridge_pkg: "my-bridge@1.2.3",
    env: { TOOL_STATUS: "failed" },
  };
  const options = { config: { acp_agents: { mine: entry } }, env: { XDG_CACHE_HOME: cache } };
  const ask = () => runFake({ ...options, agent: "acp:mine", command: "npx", script: "exit 1" });
  assertRefused(await ask(), "my-bridge@1.2.3", "fast-rlm acp install");

  const npm = `#!/bin/sh
for spec; do :; done; root="node_modules/\${spec%@*}"; mkdir -p "$root"
echo '{"version":"'"\${spec##*@}"'","bin":{"bridge":"run"}}' > "$root/package.json"
cat > "$root/run" <<'END'\n#!/bin/sh\n[ "$*" = --stdio ] && ${AGENT}\nEND\nchmod +x "$root/run"`;
  Deno.writeTextFileSync(join(cache, "npm"), npm, { mode: 0o755 });
  const env = { ...options.env, PATH: `${cache}:${Deno.env.get("PATH")}` };
  const acp = async (...args) => (await fastRlm(["acp", ...args], { ...options, env })).stdout;
  assertMentions(await acp("status"), "my-bridge is not installed");
  assertMentions(await acp("install"), "my-bridge 1.2.3", /codex-acp \d/, /gemini +needs no/);
  assertAnswer(await ask(), "done");
  assertMentions(await acp("install", "-u"), "my-bridge latest");
});
