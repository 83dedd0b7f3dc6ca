/**
 * What the loop needs from a sandbox, and all that Python can ask of the outside.
 * @module
 */

/** Values cross as JSON text and are never parsed on the way, so a 20-digit id survives. */
export type JsonText = string;

/**
 * Answers a request of a helper. It comes from model-written code, so the host checks
 * its shape. A rejection's message becomes a Python exception. `signal` aborts when Python cancels
 * the request, or can no longer take its reply. `countTime` makes the wait count as the block's time.
 */
export type Host = (
  request: unknown,
  signal: AbortSignal,
  countTime: () => void,
) => Promise<JsonText>;

/** What the user adds to every REPL of a run. */
export interface UserTools {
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

/** A child's share of the user's tools. */
export interface ToolShare {
  functions: string[];
  /** The source of each function that a model wrote, by name. */
  sources: Record<string, string>;
  servers: string[];
}

export interface ReplSetup {
  /** What a parent packed, in pieces if it is long. Null for the run's input. */
  context: string | string[] | null;
  /** 0 for the root. Deeper agents get a sandbox first. */
  depth: number;
  /** Seeds `random`, so that a replay draws the same numbers. */
  seed: string;
  /** Absent for the root, which has all the tools. */
  share?: ToolShare;
  /** The variables and functions of a session, as `save` gave them. */
  saved?: JsonText;
}

export interface Answer {
  value: JsonText;
  /** The model's remark on it, such as another reading of the question. */
  note?: string;
  /** The model's reason why it does not depend on the gaps. */
  despite?: string;
}

export interface Look {
  /** A bounded description of `context`: its type, its size and a sample; then any tools. */
  text: string;
}

export interface Execution {
  /** Stdout, stderr, a trailing expression's value and any traceback, cut to head and tail. */
  output: string;
  /** The block raised, or was stopped. */
  failed: boolean;
  /** The value given to `FINAL`. */
  final: JsonText | null;
  note?: string;
  despite?: string;
  /** Kept apart from the output, so that cutting the output cannot hide them. */
  warnings?: string[];
  /**
   * The watched variables that the block read before setting them, and every variable that it set.
   */
  watched?: { used: string[]; changed: string[] };
  /** The doubtful variables of earlier questions that it rests on, and those that it has replaced. */
  doubts?: { opened: { name: string; reason: string }[]; closed: string[] };
  /** The work of this step was cut short, or all the agent's variables are gone. */
  lost?: "step" | "agent";
}

/** Takes an interpreter on first use, and keeps its variables until disposed. */
export interface Repl extends AsyncDisposable {
  look(): Promise<Look>;
  /** Runs one block. Rejects only when the sandbox is lost for good, or has been disposed. */
  execute(code: string, watched?: string[]): Promise<Execution>;
}

export interface Sandboxes<Opened extends Repl = Repl> {
  open(setup: ReplSetup, host: Host): Opened;
}

export interface SavingRepl extends Repl {
  /** The variables and functions that a session keeps, or what the model must be told it lost. */
  save(): Promise<{ saved: JsonText } | { loss: string }>;
}

export type SavingSandboxes = Sandboxes<SavingRepl>;
