// The control for the presets' tests: a planted home does leak when nothing guards against it.
import assert from "node:assert/strict";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { Loopback } from "../support/loopback.ts";
import { assertMentions, offlineTest } from "../support/mod.ts";

const STOCK = {
  "claude-code": {
    argv: ["claude", "-p", "--model"],
    leaked: ["command", "file", "instructions", "skill description"],
    ran: ["MCP server", "SessionStart hook", "UserPromptSubmit hook"],
  },
  codex: {
    argv: ["codex", "exec", "--skip-git-repo-check", "-m"],
    leaked: [
      "developer instructions",
      "instructions",
      "planted skill",
      "planted-shared skill",
      "skill description",
    ],
    ran: ["MCP server", "notify hook"],
  },
  opencode: {
    argv: ["opencode", "run", "--title", "test", "-m"],
    leaked: ["instructions", "rules", "skill description"],
    ran: ["MCP server", "plugin"],
  },
  gemini: {
    argv: ["gemini", "--skip-trust", "-m"],
    leaked: ["command", "instructions", "skill description"],
    ran: ["BeforeAgent hook", "MCP server", "SessionStart hook"],
  },
};

for (const [name, { argv: [command, ...args], leaked, ran }] of Object.entries(STOCK)) {
  offlineTest(`${name} on its own offers tools, and gives away a planted home`, async () => {
    await using loopback = await Loopback.start(() => "the model's reply");
    const home = await Deno.makeTempDir();
    const planted = await plantHome(CLI_SETUPS[name], { home, url: loopback.url });
    const cli = new Deno.Command(command, {
      args: [...args, CLI_SETUPS[name].model],
      cwd: home,
      env: { ...planted.env, PATH: Deno.env.get("PATH"), TMPDIR: home },
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    await new Blob([planted.bait]).stream().pipeTo(cli.stdin);
    const { stdout, stderr } = await cli.output();

    assertMentions(await new Blob([stdout, stderr]).text(), "the model's reply");
    assert.notDeepEqual(loopback.requests.at(-1).tools, []);
    assert.deepEqual(planted.leaked(loopback.requests).sort(), leaked);
    assert.deepEqual(planted.ran().sort(), ran);
  });
}
