/**
 * The gaps and warnings of one agent, and which of them its model has yet to see.
 * @module
 */

import { describeGaps, type Gaps } from "../gaps.ts";
import { paragraphs, prompt } from "../prompts.ts";
import type { Execution } from "../repl.ts";

export class Trouble {
  /** Each warning, and whether it has been shown. */
  readonly #warnings = new Map<string, boolean>();

  constructor(private readonly gaps: Gaps, private readonly agent: string) {}

  readonly warn = (text: string): void => void this.#warnings.getOrInsert(text, false);

  /** Reading a doubtful variable opens a gap, and computing it afresh closes that. */
  noteDoubts({ opened, closed }: NonNullable<Execution["doubts"]>): void {
    const about = (name: string) => ({
      kind: "variable" as const,
      subject: `variable ${name}`,
      parts: [name],
    });
    for (const { name, reason } of opened) this.gaps.open(this.agent, about(name), { reason });
    for (const name of closed) this.gaps.supply(this.agent, about(name));
  }

  /** A block that failed shows its error, so a malformed request in it hides nothing. */
  dropMistakes(): void {
    this.gaps.drop(this.gaps.of(this.agent).filter(({ isMistake }) => isMistake));
  }

  get hasNewGap(): boolean {
    return this.gaps.of(this.agent).some(({ isShown }) => !isShown);
  }

  /** The open gaps, in words for the user. */
  describe(): string[] {
    return describeGaps(this.gaps.of(this.agent));
  }

  /** Gives the gaps and warnings that the model has not seen, and marks them as seen. */
  takeNews(): string {
    const warnings = [...this.#warnings].flatMap(([text, isShown]) => isShown ? [] : text);
    for (const text of warnings) this.#warnings.set(text, true);
    const open = this.hasNewGap ? this.gaps.of(this.agent) : [];
    for (const gap of open) gap.isShown = true;
    const gaps = describeGaps(open, "reasonForModel").map((gap) => `- ${gap}`).join("\n");
    return paragraphs(warnings.join("\n"), gaps && prompt("gaps", { gaps }));
  }
}
