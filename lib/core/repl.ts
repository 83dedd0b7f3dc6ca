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

/** What the user adds to every REPL of a run. */
export interface Kit {
  /** The source of each Python file of tools, by its name. */
  files: Record<string, string>;
  /** The description of each of the host's functions, by its name. */
  functions: Record<string, string>;
  servers: string[];
  hosts: string[];
  env: Record<string, string>;
  inheritTools: boolean;
  inheritMcp: boolean;
  /** False turns a dict or a list into JSON text before it becomes a `context`. */
  structured: boolean;
}

/** A child's share of the kit. */
export interface ToolGrant {
  functions: string[];
  /** Of functions that a model wrote, by name. */
  sources: Record<string, string>;
  servers: string[];
}

export interface ReplSetup {
  /** What a parent packed, or null for the run's input. */
  context: string | null;
  /** Seeds `random`, so that a replay draws the same numbers. */
  seed: string;
  /** Absent for the root, which has the whole kit. */
  grant?: ToolGrant;
  /** The variables and functions of a session, as `save` gave them. */
  session?: JsonText;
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
  /** A bounded description of `context`: its type, its size and a sample; then any tools. */
  look(): Promise<string>;
  /** Runs one block. Rejects only when the sandbox is lost for good, or has been disposed. */
  execute(code: string): Promise<Execution>;
  /** The variables and functions that a session keeps. Null with no session. */
  save?(): Promise<JsonText | null>;
}

export interface Sandboxes {
  open(setup: ReplSetup, host: Host): Repl;
}
