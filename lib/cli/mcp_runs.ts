/**
 * The MCP server's runs whose result no client has received. Clients give up on a call after a minute
 * or a few, and their model then repeats it.
 * @module
 */

import { addAbortListener } from "node:events";
import { messageOf, UsageError } from "../core/errors.ts";
import { readResumption } from "../run/earlier.ts";
import { launch, type RunRequest } from "../run/launch.ts";
import type { Outcome } from "../run/question.ts";

/** How long a run goes on after its client has timed out. A later repeat resumes it from its log. */
const WAIT_FOR_REPEAT_MS = 60_000;

type Request = RunRequest & Required<Pick<RunRequest, "signal" | "observe">>;

class Run {
  /** Aborted once the run has ended, too. */
  readonly aborter = new AbortController();
  readonly outcome: Promise<Outcome>;
  id?: string;
  timer?: ReturnType<typeof setTimeout>;

  /** `caller` is the latest call that asked for this run. */
  constructor(public caller: Request, earlier?: Run) {
    this.outcome = this.#launch(earlier).finally(() => this.stop());
  }

  stop(): void {
    clearTimeout(this.timer);
    this.aborter.abort();
  }

  async #launch(earlier?: Run): Promise<Outcome> {
    const request: RunRequest = {
      ...this.caller,
      signal: this.aborter.signal,
      observe: (event, usage) => {
        if (event.event_type === "run_start") this.id = event.run_id;
        this.caller.observe(event, usage);
      },
    };
    try {
      const log = (await earlier?.outcome)?.log_file;
      if (log) return await launch({ ...request, ...(await readResumption(log, [])).request });
    } catch (error) {
      // A `UsageError` means that the input has changed, or the log has gone.
      if (!(error instanceof UsageError)) throw error;
    }
    return await launch(request);
  }
}

export class UnfinishedRuns {
  readonly #byRequest = new Map<string, Run>();

  /**
   * Joins the same request's run if it is still going, and resumes it if it ended before any client
   * got its result.
   */
  async ask(request: Request): Promise<{ outcome: Outcome; runId?: string }> {
    const { query, paths, settings, after, signal } = request;
    const key = JSON.stringify([query, paths, settings.output_schema, after]);
    const earlier = this.#byRequest.get(key);
    const run = earlier?.aborter.signal.aborted === false ? earlier : new Run(request, earlier);
    this.#byRequest.set(key, run);
    clearTimeout(run.timer);
    run.caller = request;
    using _cancellation = addAbortListener(signal, () => {
      if (run.caller !== request) return;
      const hasTimedOut = /timed? ?out/i.test(messageOf(signal.reason));
      if (hasTimedOut) run.timer = setTimeout(() => run.stop(), WAIT_FOR_REPEAT_MS);
      else run.stop();
    });
    try {
      return { outcome: await run.outcome, runId: run.id };
    } finally {
      if (!signal.aborted && run.caller === request) this.#byRequest.delete(key);
    }
  }

  stopAll(): void {
    for (const run of this.#byRequest.values()) run.stop();
  }
}
