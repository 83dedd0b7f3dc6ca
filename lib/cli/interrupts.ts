/**
 * Turns Ctrl-C and similar signals into the orderly stop of a run.
 * @module
 */

import { Stop } from "../core/errors.ts";

const EXIT_CODES = new Map<Deno.Signal, number>([
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGTERM", 143],
]);

export const CTRL_C_EXIT_CODE = EXIT_CODES.get("SIGINT")!;

export class Interrupts implements Disposable {
  /** Set once a signal has come. */
  exitCode?: number;
  readonly #aborter = new AbortController();
  readonly signal: AbortSignal = this.#aborter.signal;
  readonly #listeners = new DisposableStack();

  constructor() {
    for (const [name, exitCode] of EXIT_CODES) {
      const listener = (): void => {
        // A second signal does not wait. The watchdog still cleans up.
        if (this.exitCode) Deno.exit(exitCode);
        this.exitCode = exitCode;
        this.#aborter.abort(new Stop(`The run was interrupted by ${name}`));
      };
      Deno.addSignalListener(name, listener);
      this.#listeners.defer(() => Deno.removeSignalListener(name, listener));
    }
  }

  [Symbol.dispose](): void {
    this.#listeners.dispose();
  }
}
