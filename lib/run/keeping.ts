/**
 * Keeps a run's record up to date, for a resume or a follow-up. Stdin and other pipes can be read
 * only once, so the run reads each from its copy there.
 * @module
 */

import { copyFileSync, createWriteStream, existsSync, linkSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { SettingsSource } from "../config/load.ts";
import { type Settings, SPENDING_LIMITS } from "../config/settings.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Ending } from "../core/events.ts";
import { excerpt } from "../core/text.ts";
import type { Totals } from "../core/usage.ts";
import { besideLog } from "../state/log/writer.ts";
import {
  factsOfSession,
  type Outputs,
  pruneRuns,
  recordsFolder,
  type RunFacts,
  SavedRun,
  saveFactsOfSession,
} from "../state/runs.ts";
import { stateFileOf } from "../state/session/store.ts";
import type { Recorder } from "./recorder.ts";

export interface KeepingRequest {
  paths: string[];
  cwd: string;
  settings: Settings;
  /**
   * The sources of the settings, weakest first. Without them, as for a program, no follow-up is
   * possible.
   */
  sources?: SettingsSource[];
  /** A bare `-c` or `resume` is to pass over this run. */
  isAside?: boolean;
  within?: string[];
  /** Read when `-` is named, or nothing is. */
  stdin?: ReadableStream<Uint8Array>;
  /** The run that this one follows up on, and whether `paths` are that run's. */
  after?: { id: string; hasSameInput?: boolean };
}

const ANNOUNCE_WAIT_MS = 1000;
const QUERY_LENGTH = 300;

export class Keeping implements Disposable {
  readonly saved: SavedRun;
  /** The record holds the run's variables, and stays after its answer. */
  readonly isForFollowUps: boolean;
  /** The files that earlier questions delivered. */
  readonly outputsBefore: Outputs;
  /** The id of the run that this one follows up on. */
  readonly #after?: string;
  readonly #hold?: Disposable;
  /** The folder of the run's session, if it has one. */
  readonly #session?: string;

  constructor(private readonly request: KeepingRequest, private readonly recorder: Recorder) {
    const saved = SavedRun.of(request.cwd, recorder.place.run_id);
    this.#hold = saved.hold();
    // With no state folder to write in, piped input still needs a place.
    this.saved = this.#hold ? saved : new SavedRun(Deno.makeTempDirSync());
    this.isForFollowUps = request.settings.follow_ups && request.sources !== undefined;
    const { cwd, after, settings: { session_dir, session_id = "" } } = request;
    this.#session = session_dir && resolve(cwd, session_dir, session_id);
    const last = this.#session
      ? factsOfSession(this.#session)
      : after && SavedRun.of(cwd, after.id).facts;
    const stillThere = !this.#session || existsSync(stateFileOf(this.#session));
    this.#after = saved.facts ? saved.facts.after : stillThere ? last?.id : undefined;
    this.outputsBefore = saved.facts?.outputsBefore ?? (stillThere && last?.outputs || {});
  }

  /** The copy's path, or null if stdin is empty. */
  async stdin(signal: AbortSignal): Promise<string | null> {
    const { request: { stdin, after }, recorder: { earlier, notify } } = this;
    const { path, exists } = this.copyOfPipe();
    if (exists) return path;
    if (earlier?.recipe.stdin) {
      throw new UsageError(
        "That run's piped input is not kept here. Save it again as " +
          `${besideLog(earlier.logFile, "stdin")}, or start a new run`,
      );
    }
    if (after?.hasSameInput && this.request.paths.length > 0) {
      throw new UsageError("That run's piped input is no longer kept. Pipe it again, and add -");
    }
    const text = "Waiting for the end of stdin. If it is not the input, add </dev/null";
    const announcement = setTimeout(notify, ANNOUNCE_WAIT_MS, text);
    try {
      return stdin && await saveStream(stdin, path, signal) ? path : null;
    } catch (cause) {
      signal.throwIfAborted();
      throw new UsageError(
        `Cannot keep the piped input in ${recordsFolder()}: ${messageOf(cause)}. ` +
          "Name it as a file, or set XDG_STATE_HOME to a folder with room",
        { cause },
      );
    } finally {
      clearTimeout(announcement);
    }
  }

  /**
   * Where the copy of a named pipe lies, or that of stdin. Reuses one that an earlier run or the
   * user made.
   */
  readonly copyOfPipe = (named?: string): { path: string; exists: boolean } => {
    const { request: { paths, cwd, after }, recorder: { earlier } } = this;
    const index = named === undefined ? undefined : paths.indexOf(named);
    const path = this.saved.pipe(index);
    const other = earlier
      ? besideLog(earlier.logFile, index === undefined ? "stdin" : join("pipes", `${index}`))
      : after?.hasSameInput && SavedRun.of(cwd, after.id).pipe(index);
    if (!existsSync(path) && other && existsSync(other)) {
      (earlier ? copyFileSync : linkSync)(other, path);
    }
    return { path, exists: existsSync(path) };
  };

  get hasStdin(): boolean {
    return existsSync(this.saved.pipe());
  }

  begin(query: string): Promise<void> {
    const { paths, sources, settings, isAside, within } = this.request;
    const { place, journal, mask } = this.recorder;
    const allowance = [...SPENDING_LIMITS, "prices" as const].map((key) => [key, settings[key]]);
    const before = this.saved.facts;
    return this.saved.save({
      id: place.run_id,
      logFile: journal.path,
      query: excerpt(mask.hide(query), QUERY_LENGTH),
      paths: this.hasStdin && paths.length === 0 ? ["-"] : paths,
      ...sources && sourcesToKeep(sources, settings),
      allowance: Object.fromEntries(allowance),
      outputsBefore: this.outputsBefore,
      outputs: this.outputsBefore,
      after: this.#after,
      isAnswered: false,
      status: undefined,
      // A run that was set aside stays so after a resume.
      isAside: before?.isAside || isAside || !this.isForFollowUps,
      // A resume from the command line may read any folder, so it clears `within`.
      within,
    });
  }

  /** Records the higher limits that the user has agreed to. */
  raise(limits: Record<string, number>): Promise<void> {
    return this.saved.save({ allowance: { ...this.saved.facts?.allowance, ...limits } });
  }

  async end({ status, usage }: Ending & { usage: Totals }, outputs: Outputs): Promise<void> {
    const { cost, cost_estimated } = usage;
    await this.saved.save({
      status,
      isAnswered: status === "answered",
      cost,
      cost_estimated,
      outputs,
    });
    const id = this.recorder.place.run_id;
    if (this.#session) await saveFactsOfSession(this.#session, { id, outputs });
  }

  [Symbol.dispose](): void {
    const { facts, folder } = this.saved;
    this.#hold?.[Symbol.dispose]();
    const isNeeded = this.#hold && facts && (this.isForFollowUps || !facts.isAnswered);
    if (!isNeeded) rmSync(folder, { recursive: true, force: true });
    pruneRuns(this.request.cwd);
  }
}

/** Leaves out secrets, and what belongs to one question alone. */
function sourcesToKeep(
  sources: SettingsSource[],
  { primary_agent, sub_agent = primary_agent }: Settings,
): Pick<RunFacts, "sources" | "hadVariables"> {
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

/** False if the stream is empty. */
async function saveStream(
  stream: ReadableStream<Uint8Array>,
  path: string,
  signal: AbortSignal,
): Promise<boolean> {
  const chunks = stream.pipeThrough(new TransformStream(), { signal, preventCancel: true })
    .values();
  const first = await chunks.next();
  if (first.done) return false;
  const file = createWriteStream(path, { mode: 0o600 });
  file.write(first.value);
  await pipeline(Readable.from(chunks), file);
  return true;
}
