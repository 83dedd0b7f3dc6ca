/**
 * Notes a run as the latest in its folder, for `-c` and for `resume` with no log named.
 * @module
 */

import { resolve } from "node:path";
import type { SettingsSource } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { besideLog } from "../state/log/writer.ts";
import type { FollowUp } from "../run/question.ts";
import { type PastRun, PastRuns } from "../state/follow_ups.ts";

interface Request {
  cwd: string;
  paths: string[];
  sources: SettingsSource[];
  settings: Settings;
  after?: string;
}

export class RunNote implements FollowUp {
  readonly from?: string;
  written: Promise<void> = Promise.resolve();
  readonly #past: PastRuns;
  #run?: PastRun;

  constructor(private readonly request: Request) {
    this.#past = new PastRuns(request.cwd);
    this.from = request.after && this.stateFileOf(request.after);
  }

  stateFileOf(id: string): string {
    return this.#past.fileOf(id, "state.json");
  }

  observe(event: RunEvent): void {
    if (event.event_type === "run_start") {
      const { run_id: id, log_file: logFile, recipe: { stdin, paths } } = event;
      if (stdin) this.#past.keepStdin(id, besideLog(logFile, "stdin"));
      const named = stdin && paths.length === 0 ? ["-"] : paths;
      this.#save({ id, logFile, paths: named, ...this.#settingsToKeep(), isAnswered: false });
    } else if (event.event_type === "run_end") {
      this.#save({ ...this.#run!, isAnswered: event.status === "answered" });
      this.written = this.written.then(() => this.#past.prune());
    }
  }

  #save(run: PastRun): void {
    this.#run = run;
    this.written = this.written.then(() => this.#past.save(run));
  }

  /** Leaves out secrets, and what belongs to one question alone. */
  #settingsToKeep(): Pick<PastRun, "sources" | "hadVariables"> {
    const { sources, settings: { primary_agent, sub_agent = primary_agent } } = this.request;
    const kept = sources.map((source) => {
      if (typeof source === "string") return resolve(source);
      const { env_variables: _, output_schema: __, verbosity: ___, ...layer } = source;
      return layer;
    });
    // A later change to the config file is not to change the agents in mid-conversation.
    const agents = { primary_agent, ...sub_agent !== primary_agent && { sub_agent } };
    const distinct = new Map([...kept, agents].toReversed().map((s) => [JSON.stringify(s), s]));
    return {
      sources: [...distinct.values()].reverse(),
      hadVariables: sources.some((source) => typeof source !== "string" && source.env_variables),
    };
  }
}
