/**
 * Where a run's events go: to its log, to its totals, and on to whoever watches.
 * @module
 */

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import type { Settings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import type { RunEvent } from "../core/events.ts";
import { type Redact, redactorFor } from "../core/redact.ts";
import { addCall, noTotals, type Totals } from "../core/usage.ts";
import { Journal } from "../journal/writer.ts";
import type { EarlierRun } from "./resume.ts";

export interface Audience {
  settings: Settings;
  cwd: string;
  earlier?: EarlierRun;
  observe?(event: RunEvent): void;
}

export class Recorder implements Disposable {
  usage: Totals;
  readonly #redact: Redact;
  #journal?: Journal;
  #hasStarted = false;

  constructor(private readonly audience: Audience, private readonly aborter: AbortController) {
    this.usage = audience.earlier?.replay.spent ?? noTotals();
    this.#redact = redactorFor(audience.settings.env_variables);
  }

  /** Opens on first use, so that a run which is refused leaves no log. */
  get journal(): Journal {
    const { settings, cwd, earlier } = this.audience;
    return this.#journal ??= earlier
      ? Journal.reopen(earlier.logFile)
      : Journal.create(resolve(cwd, settings.log_dir), settings.prefix);
  }

  readonly observe = (raw: RunEvent): void => {
    // A resume needs the recipe's paths as they are, and the recipe holds no private setting.
    const event = raw.event_type === "run_start"
      ? { ...raw, query: this.#redact(raw.query) }
      : this.#redact(raw);
    this.#hasStarted ||= event.event_type === "run_start";
    if (event.event_type === "model_call" && event.spent) {
      this.usage = addCall(this.usage, event.spent);
    }
    try {
      if (this.#hasStarted) this.journal.write(event);
    } catch (error) {
      // Nothing more is spent off the record.
      this.aborter.abort(
        new Error(`Cannot write the log ${this.journal.path}: ${messageOf(error)}`),
      );
    }
    this.audience.observe?.(event);
  };

  [Symbol.dispose](): void {
    if (!this.#journal) return;
    this.#journal[Symbol.dispose]();
    if (this.#hasStarted || this.audience.earlier) return;
    for (const path of [this.#journal.path, this.#journal.stdinPath]) rmSync(path, { force: true });
  }
}
