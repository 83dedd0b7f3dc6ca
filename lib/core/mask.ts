/**
 * Keeps the values of `env_variables` out of prompts and logs, by putting `[env:NAME]` in their
 * place. What a replay needs is masked in a way that can be undone exactly.
 * @module
 */

import type { JsonText } from "./repl.ts";

/** A shorter value is more likely a switch than a secret, and would match ordinary text. */
const MIN_SECRET_LENGTH = 8;
const MARK_START = "[env:";
/** Replaces a `[env:` that was in the original text, so that it is not taken for a mark. */
const ESCAPED_START = "[env::";

const asInJson = (value: string): string => JSON.stringify(value).slice(1, -1);

export class Mask {
  /** The mark of each value, as it is and as JSON writes it. The longest value comes first. */
  readonly marks: ReadonlyMap<string, string>;
  readonly #variables: Record<string, string>;
  readonly #values: string;

  constructor(variables: Record<string, string> = {}) {
    this.#variables = variables;
    const pairs = Object.entries(variables)
      .filter(([, value]) => value.length >= MIN_SECRET_LENGTH)
      .flatMap(([name, value]) =>
        [value, asInJson(value)].map((form) => [form, `${MARK_START}${name}]`] as const)
      );
    this.marks = new Map(pairs.sort(([a], [b]) => b.length - a.length));
    this.#values = [...this.marks.keys()].map(RegExp.escape).join("|");
  }

  /** For what is only shown: hides the values in every string of some plain data. */
  hide<Data>(data: Data): Data {
    if (!this.#values) return data;
    if (typeof data === "string") {
      return data.replace(new RegExp(this.#values, "g"), (value) => this.marks.get(value)!) as Data;
    }
    return JSON.parse(
      JSON.stringify(data),
      (_, part) => typeof part === "string" ? this.hide(part) : part,
    );
  }

  /** For what is replayed: `reveal` gives the text back as it was. */
  hideReversibly(text: string): string {
    if (!this.#values) return text;
    const pattern = new RegExp(`${this.#values}|${RegExp.escape(MARK_START)}`, "g");
    return text.replace(pattern, (found) => this.marks.get(found) ?? ESCAPED_START);
  }

  reveal(text: string, write = (value: string): string => value): string {
    if (!this.#values) return text;
    return text.replace(/\[env:(?::|([^\]]+)\])/g, (mark, name?: string) => {
      if (name === undefined) return MARK_START;
      return Object.hasOwn(this.#variables, name) ? write(this.#variables[name]!) : mark;
    });
  }

  revealJson(json: JsonText): JsonText {
    return this.reveal(json, asInJson);
  }
}
