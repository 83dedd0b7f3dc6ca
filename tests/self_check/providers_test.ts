import assert from "node:assert/strict";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { assertExit, assertMentions, fastRlm, offlineTest } from "../support/mod.ts";

const byName = (run) => Object.fromEntries(run.json.map((agent) => [agent.name, agent]));

offlineTest("with no login, each CLI is found and the user is told how to log in", async () => {
  const run = await fastRlm(["providers", "--json"], { env: { FAST_RLM_GEMINI_BIN: "/no/such" } });
  assertExit(run, 0);
  const agents = byName(run);
  for (const name of ["claude-code", "codex", "opencode"]) {
    const { path, version, logged_in, ready, problem } = agents[`cli:${name}`];
    assert.deepEqual([logged_in, ready], [false, false]);
    assertMentions(`${path} ${version} ${problem}`, /^\/.* \d+\.\d+\.\d+ Run .*login/);
  }
  assertMentions(agents["cli:gemini"].problem, "FAST_RLM_GEMINI_BIN");
  assert.deepEqual([agents.MODEL.ready, agents["anthropic/MODEL"].ready], [true, false]);
});

offlineTest("with a login, each CLI is ready", async () => {
  const run = await fastRlm(["providers"], {
    async prepare({ url, home }) {
      const homes = await Promise.all(
        Object.values(CLI_SETUPS).map((cli) => plantHome(cli, { url, home })),
      );
      return { env: Object.assign({}, ...homes.map(({ env }) => env)) };
    },
  });
  for (const name of Object.keys(CLI_SETUPS)) {
    assertMentions(run.stdout, new RegExp(`^cli:${name} +ready, [\\d.]+, logged in, /`, "m"));
  }
});
