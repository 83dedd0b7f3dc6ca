/**
 * Sees that no process and no temp file outlives a run, even one that is killed outright.
 * @module
 */

import { setTimeout as sleep } from "node:timers/promises";

/**
 * Ends process groups on behalf of the model worker, whose scoped permission cannot signal them.
 */
export interface Groups {
  watch(pid: number): void;
  /** Sends SIGTERM, then SIGKILL after a second. */
  end(pid: number): Promise<void>;
}

const GRACE_MS = 1000;
const POLL_MS = 5;

// Reads the current list of groups, line by line, and cleans up when its stdin closes.
const WATCHDOG = `
while read -r line; do groups=$line; done
if [ -n "$groups" ]; then kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups; fi
rm -rf -- "$1"`;

export class Reaper implements Groups, AsyncDisposable {
  /** The run's private temp folder. */
  readonly folder: string = Deno.makeTempDirSync({ prefix: "fast-rlm-" });
  readonly #groups = new Set<number>();
  readonly #watchdog = new Deno.Command("/bin/sh", {
    args: ["-c", WATCHDOG, "fast-rlm-watchdog", this.folder],
    clearEnv: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  readonly #orders = this.#watchdog.stdin.getWriter();

  watch(pid: number): void {
    this.#groups.add(pid);
    this.#tellWatchdog();
  }

  async end(pid: number): Promise<void> {
    if (!this.#groups.has(pid)) return;
    const deadline = Date.now() + GRACE_MS;
    let alive = signalGroup(pid, "SIGTERM");
    while (alive && Date.now() < deadline) {
      await sleep(POLL_MS);
      alive = signalGroup(pid, 0);
    }
    if (alive) signalGroup(pid, "SIGKILL");
    this.#groups.delete(pid);
    this.#tellWatchdog();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#groups].map((pid) => this.end(pid)));
    await this.#orders.close();
    await this.#watchdog.status;
  }

  #tellWatchdog(): void {
    const line = [...this.#groups].map((pid) => -pid).join(" ") + "\n";
    // A late order, after the watchdog has been dismissed, has nothing left to say.
    this.#orders.write(new TextEncoder().encode(line)).catch(() => {});
  }
}

/** False when the group is gone. */
function signalGroup(pid: number, signal: Deno.Signal | 0): boolean {
  try {
    Deno.kill(-pid, signal);
    return true;
  } catch {
    return false;
  }
}
