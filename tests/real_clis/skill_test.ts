// Each CLI as its user runs it, with the skill installed, starts fast-rlm on that same CLI.
import assert from "node:assert/strict";
import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { Loopback } from "../support/loopback.ts";
import { assertMentions, offlineTest, play, repl, writeFiles } from "../support/mod.ts";

const FAST_RLM = `${Deno.execPath()} run -A ${join(import.meta.dirname, "../../main.ts")}`;
/** codex lists only its name and path. */
const LISTED = /Hands work on large inputs|fast-rlm\/SKILL\.md/;

/** The flags stand for the user's approval of the one command. */
const HOSTS = {
  "claude-code": {
    command: "claude -p Go --allowedTools Bash --model",
    call: (command) => ({ name: "Bash", input: { command } }),
  },
  codex: {
    command: "codex exec Go --skip-git-repo-check --sandbox danger-full-access -m",
    model: "gpt-5.5",
    call: (cmd) => ({ name: "exec_command", input: { cmd, login: false, yield_time_ms: 30_000 } }),
  },
  opencode: {
    command: "opencode run Go --title test -m",
    call: (command) => ({ name: "bash", input: { command, description: "Ask" } }),
  },
  gemini: {
    command: "gemini -p Go --skip-trust --yolo -m",
    call: (command) => ({ name: "run_shell_command", input: { command } }),
  },
};

for (const [name, { command, call, model = CLI_SETUPS[name].model }] of Object.entries(HOSTS)) {
  offlineTest(`${name} finds the skill and runs fast-rlm, whose own calls lack it`, async () => {
    const ask = `${FAST_RLM} "Add up" data.txt -q -m "cli:${name}?model=${model}"`;
    const host = play([{ toolCall: call(ask) }, "Done"], "host");
    const own = play([repl("FINAL(f'{await llm_ask(context)}{6 * 7}')"), "total="], "own");
    await using loopback = await Loopback.start((request) =>
      request.tools.length > 0 ? host(request) : own(request)
    );
    const home = Deno.makeTempDirSync();
    const { env } = await plantHome(CLI_SETUPS[name], { home, url: loopback.url });
    writeFiles(home, { "work/data.txt": "/fast-rlm $fast-rlm" });
    const args = ["-c", `${FAST_RLM} skill install && ${command} ${model}`];
    const cwd = join(home, "work");
    const { stderr } = await new Deno.Command("sh", { args, cwd, env: { ...env, PWD: cwd } })
      .output();

    const { hosts = [], ours = [] } = Object.groupBy(
      loopback.requests,
      ({ tools }) => tools.length > 0 ? "hosts" : "ours",
    );
    assert.equal(hosts.length, 2, new TextDecoder().decode(stderr));
    assertMentions(hosts[0].body, LISTED);
    assertMentions(
      hosts[1].messages.map(({ text }) => text.slice(-1500)).reverse().join(),
      "total=42",
    );
    assert.equal(ours.length, 2);
    for (const { body } of ours) {
      assert.doesNotMatch(body, /Hands work|SKILL\.md|require_escalated/);
    }
  });
}
