/**
 * Starts a CLI, and delivers what it prints line by line.
 * @module
 */

import { basename } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { ModelError } from "../../core/model.ts";
import { byLine } from "../../os/lines.ts";
import { type Exit, type Launch, Process } from "../../os/process.ts";
import type { Groups } from "../../os/reaper.ts";
import type { CliPlan } from "./plan.ts";
import { scrub } from "../../core/secrets.ts";

export interface CliServices {
  groups: Groups;
  /** The run's private temp folder. */
  folder: string;
  notify(text: string): void;
  /** Appends to the private file of that name. */
  transcript?(name: string, text: string): void;
}

export interface LineReader {
  readStdout(line: string): void;
  readStderr(line: string): void;
}

/** Far above any reply, with room for a CLI that echoes its prompt. */
const MAX_OUTPUT_CHARACTERS = 64 * 2 ** 20;

export class RunningCli {
  readonly process: Process;
  /** Rejects if the CLI had to be ended for printing without end. */
  readonly exited: Promise<Exit>;
  #printed = 0;

  constructor(
    private readonly plan: CliPlan,
    launch: Launch,
    private readonly services: CliServices,
    reader: LineReader,
  ) {
    const stdout = byLine((line) => {
      this.record(line);
      reader.readStdout(line);
    });
    const stderr = byLine((line) => {
      this.record({ stderr: line });
      reader.readStderr(line);
    });
    try {
      const listeners = { stdout: this.#limited(stdout), stderr: this.#limited(stderr) };
      this.process = new Process(launch, services.groups, listeners);
    } catch (cause) {
      const message = `Cannot start ${launch.program}: ${messageOf(cause)}`;
      throw new ModelError("fatal", message, { cause });
    }
    this.exited = this.process.exited.then((exit) => {
      if (this.#printed > MAX_OUTPUT_CHARACTERS) {
        const message = `${plan.label} printed over 64 MiB in one call, and was ended`;
        throw new ModelError("unknown", message);
      }
      stdout("\n");
      return exit;
    });
  }

  /** For a process that serves many calls: the limit on output is for each. */
  beginCall(): void {
    this.#printed = 0;
  }

  /** Adds a line, or an event as one, to the transcript. */
  record(entry: string | object): void {
    const { plan: { preset, secrets }, services: { transcript } } = this;
    if (!transcript || !entry) return;
    const line = typeof entry === "string" ? entry : JSON.stringify(entry);
    transcript(`${basename(preset.command)}-${this.process.pid}`, `${scrub(line, secrets)}\n`);
  }

  #limited(read: (text: string) => void): (text: string) => void {
    return (text) => {
      this.#printed += text.length;
      if (this.#printed > MAX_OUTPUT_CHARACTERS) this.process.end();
      else read(text);
    };
  }
}
