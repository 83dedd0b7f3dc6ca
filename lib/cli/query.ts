/**
 * The main command: one run, with its progress, its signals and its exit code.
 * @module
 */

import { Stop } from "../core/errors.ts";
import { launch, type RunRequest } from "../run/launch.ts";
import { progressLines } from "../views/progress.ts";
import { reportOutcome } from "./output.ts";

const SIGNAL_EXIT_CODES = new Map<Deno.Signal, number>([
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGTERM", 143],
]);

export async function queryCommand(
  request: Omit<RunRequest, "signal" | "observe">,
  { json = false } = {},
): Promise<number> {
  const interrupt = new AbortController();
  let signalExitCode: number | undefined;
  for (const [signal, exitCode] of SIGNAL_EXIT_CODES) {
    Deno.addSignalListener(signal, () => {
      // A second signal does not wait. The watchdog still cleans up.
      if (signalExitCode) Deno.exit(exitCode);
      signalExitCode = exitCode;
      interrupt.abort(new Stop(`The run was interrupted by ${signal}`));
    });
  }
  const observe = progressLines(request.settings);
  const outcome = await launch({ ...request, observe, signal: interrupt.signal });
  const exitCode = reportOutcome(outcome, json);
  return outcome.status === "stopped" ? signalExitCode ?? exitCode : exitCode;
}
