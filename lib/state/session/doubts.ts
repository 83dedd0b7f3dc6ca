/**
 * The variables of earlier questions that may be partial or out of date, each with the reason. Code
 * that reads one opens a gap, and code that computes it afresh ends the doubt.
 * @module
 */

import { prompt } from "../../core/prompts.ts";
import type { Execution } from "../../core/repl.ts";
import { excerpt, listOf } from "../../core/text.ts";
import type { SessionState } from "./store.ts";

const REASON_LENGTH = 200;
const NAMES_SHOWN = 30;

export class Doubts {
  readonly #reasons: Map<string, string>;
  /** The names that had a doubt, and have been set in this question. */
  readonly #renewed = new Set<string>();
  /** The doubts that have ended since the variables were last saved. */
  readonly #endedSinceSave = new Map<string, string>();

  /** `start` is the state that this question starts from. */
  constructor(private readonly start: Readonly<SessionState>) {
    this.#reasons = new Map(Object.entries(start.doubts ?? {}));
  }

  get names(): string[] {
    return [...this.#reasons.keys()];
  }

  toRecord(): Record<string, string> {
    return Object.fromEntries(this.#reasons);
  }

  /** A variable keeps its first reason. */
  add(names: Iterable<string>, reason: string): void {
    for (const name of names) this.#reasons.getOrInsert(name, excerpt(reason, REASON_LENGTH));
  }

  /** The question has no whole answer, so what it has set may be partial. `code` is all that it ran. */
  addChanged({ variables, dropped }: SessionState, code: string, reason: string): void {
    const words = new Set(code.match(/[\p{L}\d_]+/gu));
    const changed = Object.keys(variables).filter((name) =>
      variables[name]!.pickle_b64 !== this.start.variables[name]?.pickle_b64
    );
    // In a chat, what could not be saved is still there.
    const unsaved = Object.keys(dropped).filter((name) => words.has(name));
    this.add([...changed, ...unsaved, ...this.#renewed], reason);
  }

  /** Takes in what a block has done, and gives what that means for its gaps. */
  follow({ watched }: Execution): Execution["doubts"] {
    const { used = [], changed = [] } = watched ?? {};
    const opened = used.filter((name) => this.#reasons.has(name))
      .map((name) => ({ name, reason: this.#reasons.get(name)! }));
    if (opened.length > 0) this.add(changed, opened[0]!.reason);
    const closed = opened.length > 0 ? [] : changed.filter((name) => this.#reasons.has(name));
    for (const name of closed) {
      this.#renewed.add(name);
      this.#endedSinceSave.getOrInsert(name, this.#reasons.get(name)!);
      this.#reasons.delete(name);
    }
    return { opened, closed };
  }

  noteSave(): void {
    this.#endedSinceSave.clear();
  }

  /** The variables have their saved values again, and so their doubts. */
  goBackToSave(): void {
    for (const [name, reason] of this.#endedSinceSave) this.add([name], reason);
  }

  describe(): string {
    const isListed = (name: string): boolean =>
      name in this.start.variables && !this.start.variables[name]!.scratch;
    const groups = Map.groupBy(this.names.filter(isListed), (name) => this.#reasons.get(name));
    const lines = [...groups].map(([reason, names]) =>
      `- ${listOf(names, NAMES_SHOWN)}: ${reason}`
    );
    return lines.length > 0 ? prompt("session_doubts", { variables: lines.join("\n") }) : "";
  }
}
