// Agent CLIs in a few lines of shell, for what a real one cannot be made to do on demand.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fastRlm, repl, startFastRlm, writeFiles } from "../support/mod.ts";

export const ANSWER = repl('FINAL("done")');

/** A shell command that prints each event as a line of JSON, and each string as it is. */
export function print(...events) {
  const lines = events.map((event) => typeof event === "string" ? event : JSON.stringify(event));
  return `cat <<'END'\n${lines.join("\n")}\nEND\n`;
}

/**
 * Starts a run of `agent`, with `script` on PATH as `command`. The script may write under `$NOTES`.
 * `home` holds files for the user's home; the other options are those of `fastRlm`.
 */
function launch(
  start,
  { agent, command, script, version = "99.0.0", home = {}, args = [], ...rest },
) {
  const prepare = ({ home: folder }) => {
    writeFiles(folder, {
      ...home,
      [`bin/${command}`]: `#!/bin/sh
if [ "$1" = --version ]; then echo asked >> "$NOTES/version"; echo "${command} ${version}"; exit; fi
if [ "$1" = debug ]; then exit 1; fi
echo called >> "$NOTES/calls"
${script}`,
      "notes/calls": "",
    });
    chmodSync(join(folder, "bin", command), 0o755);
    const PATH = `${join(folder, "bin")}:${Deno.env.get("PATH")}`;
    return { env: { PATH, NOTES: join(folder, "notes") } };
  };
  return start(["Go", "--primary-agent", agent, ...args], { ...rest, prepare });
}

export async function runFake(options) {
  const run = await launch(fastRlm, options);
  run.note = (name) => readFileSync(join(run.home, "notes", name), "utf8");
  run.calls = run.note("calls").split("\n").length - 1;
  return run;
}

export function startFake(options) {
  return launch(startFastRlm, options);
}

/** A registered agent named `mine`, whose stdout is its reply unless `entry` says otherwise. */
export function mine(script, entry = {}, config = {}) {
  const cli_agents = { mine: { command: "mine", extract: { kind: "text" }, ...entry } };
  return { agent: "cli:mine", command: "mine", script, config: { cli_agents, ...config } };
}

export const claude = {
  agent: "cli:claude-code?model=sonnet&warm=false",
  command: "claude",
  script: print(
    { type: "assistant", message: { content: [{ type: "text", text: ANSWER }] } },
    { type: "result", subtype: "success", is_error: false },
  ),
};

export const CODEX_TURN = [
  { type: "item.completed", item: { type: "agent_message", text: ANSWER } },
  { type: "turn.completed", usage: { input_tokens: 10, output_tokens: 2 } },
];

export const codex = {
  agent: "cli:codex?model=m&warm=false",
  command: "codex",
  script: print(...CODEX_TURN),
};
