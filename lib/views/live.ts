/**
 * The live view: a frame at the foot of the terminal, under the lines that stay. The cursor rests
 * on an empty line above the frame, so it is redrawn in place after a resize or a key press.
 * @module
 */

import process from "node:process";
import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { Activity } from "./activity.ts";
import { eventLines, type Narrate } from "./lines.ts";
import { FRAME_MS, liveFrame } from "./live_frame.ts";
import { RunRecord } from "./record.ts";
import { fit } from "./screen.ts";
import { printable } from "./terminal.ts";

const ERASE_REST_OF_LINE = "\x1b[K";
const ERASE_BELOW = "\x1b[J";

export class LiveView implements Disposable {
  readonly #run = new RunRecord();
  readonly #activity = new Activity(this.#run);
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS);
  readonly #describe: Narrate;
  #frame: string[] = [];
  /** The lines that wait for the end of a pause. */
  #held?: string[];

  constructor(private readonly settings: Settings) {
    this.#describe = eventLines(this.#run, settings);
    // The terminal has been closed. The run still has to end in order.
    process.stderr.on("error", () => clearInterval(this.#timer));
    addEventListener("unload", () => this[Symbol.dispose]());
  }

  observe(event: RunEvent): void {
    this.#activity.add(event);
    if (event.event_type === "run_end") this[Symbol.dispose]();
    const text = printable(this.#describe(event) ?? "");
    if (!text) return;
    const isExcerpt = "code" in event && this.settings.verbosity === "summary";
    this.#show(`\r${ERASE_BELOW}${isExcerpt ? fit(text, process.stderr.columns - 1) : text}\n`);
  }

  pause(): Disposable {
    this.#erase();
    const held = this.#held = [];
    return {
      [Symbol.dispose]: () => {
        this.#held = undefined;
        this.#show(held.join(""));
      },
    };
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.#erase();
  }

  #erase(): void {
    if (this.#frame.length > 0) process.stderr.write(`\r${ERASE_BELOW}`);
    this.#frame = [];
  }

  #draw(): void {
    if (this.#held) return;
    const { columns, rows } = process.stderr;
    const now = this.#run.clock(Date.now());
    const previous = this.#frame.join("\n");
    this.#frame = liveFrame({
      activity: this.#activity,
      settings: this.settings,
      now,
      columns,
      rows,
    });
    if (this.#frame.join("\n") !== previous) this.#show("");
  }

  /** One write, so that the frame does not flicker. */
  #show(above: string): void {
    if (this.#held) return void this.#held.push(above);
    const lines = this.#frame.map((line) => `${ERASE_REST_OF_LINE}\r\n${line}`).join("");
    const backUp = this.#frame.length > 0 ? `\x1b[${this.#frame.length}A` : "";
    process.stderr.write(`${above}\r${lines}${ERASE_BELOW}\r${backUp}`);
  }
}
