// Runs a Deno program on a real terminal: a tmux server of its own, whose screen can be read.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeFiles } from "../support/mod.ts";

export const MAIN = join(import.meta.dirname, "../../main.ts");
const PATIENCE_MS = 60_000;

/** When the program ends, the screen says `exit N`, and then whether typing is echoed again. */
export function openTerminal(args, { columns = 100, rows = 30, env = {}, files = {} } = {}) {
  const dir = Deno.makeTempDirSync({ prefix: "rlm-tty-" });
  writeFiles(dir, files);
  const tmux = (...words) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", "socket", ...words], {
      cwd: dir,
      encoding: "utf8",
    });
  const variables = Object.entries({ XDG_CONFIG_HOME: dir, ...env }).map((pair) => pair.join("="));
  const script = 'trap : INT; "$@"; echo "exit $?"; stty -a | grep -o " -*echo "; exec cat';
  const program = [
    "env",
    "-u",
    "CI",
    "-u",
    "NO_COLOR",
    ...variables,
    Deno.execPath(),
    "run",
    "-qA",
  ];
  tmux(
    ...["new-session", "-d", "-x", String(columns), "-y", String(rows)],
    ...["sh", "-c", script, "sh", ...program, ...args],
    ...[";", "pipe-pane", `cat > '${dir}/raw'`],
  );
  const screen = (...flags) => tmux("capture-pane", "-p", ...flags).trimEnd();
  return {
    dir,
    tmux,
    screen,
    /** The screen and all that has scrolled off it. */
    history: () => screen("-S", "-"),
    /** Every byte that the program wrote. */
    raw: () => readFileSync(join(dir, "raw"), "utf8"),
    press: (...keys) => tmux("send-keys", ...keys),
    /** Gives the first screen that matches every pattern. */
    async shows(...patterns) {
      for (const deadline = Date.now() + PATIENCE_MS;; await sleep(40)) {
        const text = screen();
        if (patterns.every((pattern) => pattern.test(text))) return text;
        assert.ok(Date.now() < deadline, `Expected ${patterns} on the screen:\n${text}`);
      }
    },
    [Symbol.dispose]() {
      tmux("kill-server");
      Deno.removeSync(dir, { recursive: true });
    },
  };
}
