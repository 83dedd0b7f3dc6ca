// Finds what a run left behind. Processes are read from /proc, so only Linux sees them.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

// A killed run's watchdog needs a second to finish.
const PATIENCE_MS = 4000;

function liveProcesses() {
  const pids = existsSync("/proc") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      const [state, parent] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(
        " ",
      );
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
      const cwd = readlinkSync(`/proc/${pid}/cwd`);
      return state === "Z" ? [] : [{ pid: Number(pid), parent: Number(parent), command, cwd }];
    } catch {
      return []; // It has just ended, or is another user's.
    }
  });
}

export function descendantsOf(pid, all = liveProcesses()) {
  const children = all.filter(({ parent }) => parent === pid);
  return children.flatMap((child) => [child.pid, ...descendantsOf(child.pid, all)]);
}

/** The entries of `temp`, and the processes that work under `root`, name it, or are among `pids`. */
export async function leftovers({ root, temp, pids }) {
  const deadline = Date.now() + PATIENCE_MS;
  while (true) {
    const processes = liveProcesses()
      .filter(({ pid, cwd, command }) => pids.has(pid) || `${cwd} ${command}`.includes(root))
      .map(({ pid, command }) => `process ${pid}: ${command.slice(0, 200)}`);
    const found = [...processes, ...readdirSync(temp).map((name) => `temp file ${name}`)];
    if (found.length === 0 || Date.now() > deadline) return found;
    await sleep(50);
  }
}
