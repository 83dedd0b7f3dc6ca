/**
 * A session's state on disk, in the format of the Python package's `state.json`. The pickles in it
 * are only text here.
 * @module
 */

import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { parseExactly } from "../../core/json.ts";
import { writeAtomically } from "../../os/files.ts";

const SESSION_FORMAT_VERSION = 1;

const texts = z.record(z.string(), z.string()).default({});

/** What the sandbox saves and restores. */
export const memorySchema = z.object({
  variables: z.record(z.string(), z.looseObject({ pickle_b64: z.string() })).default({}),
  functions: texts,
  dropped: texts,
});

const stateSchema = z.looseObject({
  version: z.literal(SESSION_FORMAT_VERSION),
  queries: z.array(z.looseObject({
    query: z.string(),
    final: z.unknown(),
    log_file: z.string().nullish(),
    run_id: z.string().nullish(),
    /** The names of the inputs that had changed since the query before. */
    changed_inputs: z.string().optional(),
    /** The answer is a best effort, or there is none. */
    is_partial: z.boolean().optional(),
  })).default([]),
  /** A fingerprint of each file that the variables were made from. */
  inputs: z.record(z.string(), z.string()).optional(),
  /** A hash of the paths that gave those files. */
  input_paths: z.string().optional(),
  /** For each variable that may be partial or out of date, the reason. */
  doubts: z.record(z.string(), z.string()).optional(),
  pending_query: z.string().nullish(),
  pending_answer: z.unknown().optional(),
  /** What earlier queries lacked or only estimated, which still applies to their variables. */
  caveats: z.array(z.string()).optional(),
  citations: z.array(
    z.object({
      n: z.int(),
      file: z.string(),
      page: z.int().nullable(),
      line: z.int(),
      quote: z.string(),
      before: z.string(),
      after: z.string(),
    }),
  ).optional(),
  last_marker: z.int().optional(),
  /** The run that last wrote here, until it answers. */
  pending_run_id: z.string().nullish(),
  code_log: z.array(
    z.object({
      q: z.int(),
      step: z.int(),
      ok: z.boolean(),
      code: z.string(),
      output: z.string().optional(),
    }),
  )
    .default([]),
  ...memorySchema.shape,
});

export type SessionState = z.output<typeof stateSchema>;

export function stateFileOf(sessionDir: string, sessionId = ""): string {
  return join(sessionDir, sessionId, "state.json");
}

/** A file that does not exist is an empty session. */
export async function readSession(stateFile: string): Promise<SessionState> {
  if (!existsSync(stateFile)) return stateSchema.parse({ version: SESSION_FORMAT_VERSION });
  try {
    return stateSchema.parse(parseExactly(await Deno.readTextFile(stateFile)));
  } catch (cause) {
    const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
    throw new UsageError(
      `The session ${stateFile} is damaged or of another version, and was left as it is: ` +
        `${reason}\nRepair or move it, or choose another --session-id`,
      { cause },
    );
  }
}

/** A run that was killed, or could not save, has not said which of its variables are whole. */
function withUnendedDoubted(state: SessionState): SessionState {
  const { pending_query, pending_answer, doubts, variables } = state;
  if (!pending_query || doubts && pending_answer !== undefined) return state;
  const all = Object.keys(variables).map((name) => [name, "a question was cut short"]);
  return { ...state, doubts: { ...Object.fromEntries(all), ...doubts } };
}

/** A follow-up may come after a run that gave no whole answer. */
function withPendingEnded(state: SessionState): SessionState {
  const { queries, pending_query: query, pending_answer: final = null } = state;
  return query ? { ...state, queries: [...queries, { query, final, is_partial: true }] } : state;
}

/** One run's exclusive hold on a session. */
export class SessionStore implements Disposable {
  readonly #lock: Deno.FsFile;
  /** The state that the pending run started from, which a resume must start from again. */
  readonly #startFile: string;

  constructor(readonly stateFile: string) {
    this.#startFile = `${stateFile}.start`;
    try {
      Deno.mkdirSync(dirname(stateFile), { recursive: true, mode: 0o700 });
      // It keeps the state out of git, and out of an input folder that holds the session.
      const ignoreFile = join(dirname(stateFile), ".gitignore");
      if (!existsSync(ignoreFile)) Deno.writeTextFileSync(ignoreFile, "/state.json*\n");
      this.#lock = Deno.openSync(`${stateFile}.lock`, { write: true, create: true, mode: 0o600 });
    } catch (cause) {
      throw new UsageError(`Cannot open the session: ${messageOf(cause)}; check --session-dir`);
    }
    if (this.#lock.tryLockSync(true)) return;
    this.#lock.close();
    throw new UsageError(
      `Another run is using the session ${stateFile}: wait for it, or choose another --session-id`,
    );
  }

  /** `from` is another state file to start from, which is left as it is. */
  async begin(
    run: { id: string; query: string; isResumed: boolean; from?: string; isImplicit?: boolean },
  ): Promise<SessionState> {
    const last = withUnendedDoubted(await readSession(run.from ?? this.stateFile));
    const current = run.from ? withPendingEnded(last) : last;
    // A run that is resumed on another machine has no record there, and begins one.
    const isResumed = run.isResumed && (!run.isImplicit || existsSync(this.stateFile));
    if (isResumed && current.pending_run_id !== run.id) {
      throw new UsageError(`The session ${this.stateFile} has moved on since that run: ask anew`);
    }
    if (isResumed) return readSession(this.#startFile);
    const state = {
      ...current,
      pending_answer: undefined,
      pending_query: run.query,
      pending_run_id: run.id,
    };
    await writeAtomically(this.#startFile, JSON.stringify(state));
    await this.save(state);
    return state;
  }

  async save(state: SessionState): Promise<void> {
    await writeAtomically(this.stateFile, JSON.stringify(state));
    if (!state.pending_run_id) await rm(this.#startFile, { force: true });
  }

  [Symbol.dispose](): void {
    this.#lock.close();
  }
}
