/**
 * Where a run's events go: to its log, to its totals, and on to whoever watches.
 * @module
 */

import { resolve } from "node:path";
import type { Settings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import {
  type AgentPlace,
  type Emit,
  emitterFor,
  type RunEvent,
  type RunRecipe,
} from "../core/events.ts";
import { Mask } from "../core/mask.ts";
import { addCachedItems, addCall, noTotals, type Totals } from "../core/usage.ts";
import { Journal } from "../state/log/writer.ts";
import type { Progress } from "../views/progress.ts";

export interface EarlierRun {
  logFile: string;
  id: string;
  recipe: RunRecipe;
  events: RunEvent[];
  elapsedMs: number;
}

export interface RecorderOptions {
  settings: Settings;
  cwd: string;
  earlier?: EarlierRun;
  /** `usage` is the run's so far. */
  observe?(event: RunEvent, usage: Totals): void;
}

export class Recorder implements Disposable {
  /** Includes what was spent before a resume. */
  usage: Totals = noTotals();
  /** All that the models were sent, in calls that they answered. */
  shownBytes = 0;
  readonly notes = new Set<string>();
  /** A resume keeps the children's earlier ones, since only the root runs again to repeat its own. */
  readonly caveats = new Set<string>();
  /** All that the models have written, in this run and its replay. */
  code = "";
  readonly earlier?: EarlierRun;
  readonly mask: Mask;
  /** The root agent's id and depth. */
  readonly place: AgentPlace;
  readonly emit: Emit;
  #journal?: Journal;
  #isRunning = false;

  constructor(
    private readonly options: RecorderOptions,
    private readonly aborter: AbortController,
    private readonly progress?: Progress,
  ) {
    this.earlier = options.earlier;
    this.mask = new Mask(options.settings.env_variables);
    this.place = { run_id: options.earlier?.id ?? crypto.randomUUID(), depth: 0 };
    this.emit = emitterFor(this.place, this.observe);
    const events = options.earlier?.events ?? [];
    const hadChild = events.some(({ depth }) => depth > 0);
    for (const event of events) {
      if (event.event_type !== "caveat" || event.depth > 0 || event.is_shared && hadChild) {
        this.#tally(event);
      }
    }
  }

  /** Opens on first use, so that a run which is refused leaves no log. */
  get journal(): Journal {
    const { settings, cwd, earlier } = this.options;
    return this.#journal ??= earlier
      ? Journal.reopen(earlier.logFile)
      : Journal.create(resolve(cwd, settings.log_dir), settings.prefix);
  }

  readonly notify = (text: string): void => this.emit({ event_type: "notice", text });

  readonly transcribe = (name: string, text: string): void => {
    try {
      this.journal.transcribe(`${name}.jsonl`, text);
    } catch (error) {
      const note = `A transcript is not whole: ${messageOf(error)}`;
      if (!this.notes.has(note)) this.notify(note);
    }
  };

  readonly observe = (raw: RunEvent): void => {
    const event = masked(raw, this.mask);
    if (event.event_type === "run_start") this.#isRunning = true;
    this.#tally(event);
    if (event.event_type === "step_start") this.code += event.code;
    if (event.event_type === "notice") this.notes.add(event.text);
    try {
      if (this.#isRunning) this.journal.write(event);
    } catch (error) {
      this.#isRunning = false;
      const problem = `Cannot write the log ${this.journal.path}: ${messageOf(error)}`;
      this.notify(problem);
      // The run ends, so that nothing is spent that the log would lack.
      this.aborter.abort(new Error(problem));
    }
    if (event.event_type === "run_end") this.#isRunning = false;
    this.progress?.observe(event);
    this.options.observe?.(event, this.usage);
  };

  #tally(event: RunEvent): void {
    const isReply = event.event_type === "model_call" && event.error === undefined;
    if (isReply || event.event_type === "map_results") this.shownBytes += event.new_bytes ?? 0;
    if (event.event_type === "model_call") this.usage = addCall(this.usage, event.spent);
    if (event.event_type === "caveat") this.caveats.add(event.text);
    if (event.event_type === "map_results" && event.cached) {
      this.usage = addCachedItems(this.usage, event.items.length);
    }
  }

  [Symbol.dispose](): void {
    this.#journal?.[Symbol.dispose]();
  }
}

/** What a replay reads is masked so that it can be restored, and the rest only for show. */
function masked(event: RunEvent, mask: Mask): RunEvent {
  if (mask.marks.size === 0) return event;
  const exact = (text: string): string => mask.hideReversibly(text);
  switch (event.event_type) {
    case "run_start": {
      // A resume needs the recipe's paths as they are, and the recipe holds no private setting.
      const { query, recipe, recipe: { job, settings } } = event;
      const hidden = job && { ...job, code: exact(job.code) };
      // Only a model reads the instruction, and it gets the masked one anyway.
      const shown = { ...settings, ...mask.hide({ instruction: settings.instruction }) };
      return { ...event, query: exact(query), recipe: { ...recipe, job: hidden, settings: shown } };
    }
    case "model_call":
      return { ...mask.hide(event), reply: event.reply && exact(event.reply) };
    case "tool_call":
      return { ...mask.hide(event), result: event.result && exact(event.result) };
    case "final_result":
      return { ...mask.hide(event), result: exact(event.result) };
    case "map_results":
    case "map_overrides":
      return { ...event, results: event.results.map(exact) };
    default:
      return mask.hide(event);
  }
}
