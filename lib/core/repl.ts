/**
 * What the loop needs from a sandbox, and all that Python can ask of the outside.
 * @module
 */

/** Values cross as JSON text and are never parsed on the way, so a 20-digit id survives. */
export type JsonText = string;

/**
 * Answers a request of `requests.ts`. It comes from model-written code, so the host checks its
 * shape. A rejection's message becomes a Python exception.
 */
export type Host = (request: unknown) => Promise<JsonText>;

export interface ReplSetup {
  /** What a parent packed, or null for the run's input. */
  context: string | null;
  /** Seeds `random`, so that a replay draws the same numbers. */
  seed: string;
}

export interface Execution {
  /** Stdout, stderr, a trailing expression's value and any traceback, cut to head and tail. */
  output: string;
  /** The block raised, or was stopped. */
  failed: boolean;
  /** The value given to `FINAL`. */
  final: JsonText | null;
}

/** Takes an interpreter on first use, and holds it until disposed. */
export interface Repl extends AsyncDisposable {
  /** A bounded description of `context`: its type, its size and a sample. */
  look(): Promise<string>;
  /** Runs one block. Rejects only when the sandbox is lost for good, or has been disposed. */
  execute(code: string): Promise<Execution>;
}

export interface Sandboxes {
  open(setup: ReplSetup, host: Host): Repl;
}
