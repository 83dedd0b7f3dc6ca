/**
 * What the code asked for and never got. A gap belongs to one agent at a time, and closes when the
 * same thing later succeeds, whichever agent asks for it.
 * @module
 */

import type { Stop } from "./errors.ts";
import { countOf, excerpt, listOf } from "./text.ts";

/** Something that code asks for. */
export interface Want {
  kind: "call" | "child" | "map" | "cell" | "file" | "variable";
  /** Equal for two requests for the same thing. */
  subject: string;
  /** The pieces that can each succeed or fail, such as a map's items. */
  parts?: readonly string[];
  /** How many calls or items it stands for, if not one. */
  count?: number;
}

export interface Gap {
  kind: Want["kind"];
  subject: string;
  /** The parts that are still missing. */
  parts?: Set<string>;
  count?: number;
  reason: string;
  /** What the model is told. In a replay it is the recorded reason, so that the run stays the same. */
  reasonForModel: string;
  /** The limit that the request would have passed. */
  limit?: Stop;
  /** The keys of the operations that failed. */
  keys: string[];
  /** The agent whose answer lacks it. */
  owner: string;
  /** The subjects of the child agents that passed it up. Running one again can close it. */
  children: string[];
  /** The request was malformed. Once its error has been shown, nothing is missing. */
  isMistake: boolean;
  /** A file cannot be read, so the same request would fail again. */
  isUnreadable: boolean;
  isShown: boolean;
  isBeingRetried: boolean;
}

export interface Cause
  extends Partial<Pick<Gap, "reasonForModel" | "isMistake" | "isUnreadable" | "limit">> {
  reason: string;
  key?: string;
}

const FILES_SHOWN = 12;
const REASON_LENGTH = 300;

export class Gaps {
  readonly #bySubject = new Map<string, Set<Gap>>();

  constructor(private readonly onClose: (gap: Gap, by: string) => void) {}

  of(owner: string): Gap[] {
    return [...this.#bySubject.values()].flatMap((gaps) => [...gaps])
      .filter((gap) => gap.owner === owner);
  }

  find(owner: string, { subject }: Want): Gap | undefined {
    return this.#with(subject).find((gap) => gap.owner === owner);
  }

  /**
   * Gives the open gap that a starting request retries, if any. Equal prompts in one batch each
   * need a reply, so a request makes up for at most one failure, and only an earlier one.
   */
  claim({ subject, parts }: Want): Gap | undefined {
    const gap = parts ? undefined : this.#with(subject).find((gap) => !gap.isBeingRetried);
    if (gap) gap.isBeingRetried = true;
    return gap;
  }

  /** Opens a gap for a request that failed, or updates `retried`, the gap that `claim` gave. */
  open(owner: string, want: Want, cause: Cause, retried?: Gap): void {
    const { reason, reasonForModel = reason, isMistake = false, key, limit } = cause;
    const keys = key === undefined ? [] : [key];
    if (retried?.owner === owner && this.#with(want.subject).includes(retried)) {
      Object.assign(retried, { reason, reasonForModel, keys: [...retried.keys, ...keys] });
      return;
    }
    const { kind, subject, parts, count } = want;
    const shown = this.#with(subject).filter((gap) => gap.owner === owner && gap.isShown);
    this.#bySubject.getOrInsert(subject, new Set()).add({
      kind,
      subject,
      parts: parts && new Set(parts),
      count,
      reason,
      reasonForModel,
      limit,
      keys,
      owner,
      children: [],
      isMistake,
      isUnreadable: cause.isUnreadable ?? kind === "file",
      isShown: parts?.every((part) => shown.some((gap) => gap.parts!.has(part))) ?? false,
      isBeingRetried: false,
    });
  }

  /** Closes the gaps that a successful request of the agent `by` has filled. */
  supply(by: string, { subject, parts }: Want, retried?: Gap): void {
    if (retried) this.close(retried, by);
    for (const gap of parts ? this.#with(subject) : []) {
      for (const part of parts!) gap.parts!.delete(part);
      if (gap.parts!.size === 0) this.close(gap, by);
    }
  }

  /** Moves a child's gaps to its parent. If it has none, those of an earlier, equal child close. */
  passUp(child: { id: string; subject: string }, parent: string): void {
    const own = this.of(child.id);
    for (const gap of this.of(parent)) {
      if (own.length === 0 && gap.children.includes(child.subject)) this.close(gap, parent);
    }
    for (const gap of own) {
      Object.assign(gap, { owner: parent, isShown: false });
      gap.children.push(child.subject);
    }
  }

  /** Forgets gaps that no answer rests on. */
  drop(gaps: Gap[]): void {
    for (const gap of gaps) this.#remove(gap);
  }

  #with(subject: string): Gap[] {
    return [...this.#bySubject.get(subject) ?? []];
  }

  close(gap: Gap, by: string): void {
    if (this.#remove(gap)) this.onClose(gap, by);
  }

  #remove(gap: Gap): boolean {
    const gaps = this.#bySubject.get(gap.subject);
    const wasOpen = gaps?.delete(gap) ?? false;
    if (gaps?.size === 0) this.#bySubject.delete(gap.subject);
    return wasOpen;
  }
}

/** One sentence for each kind of gap. It depends on no call's timing, so a replay repeats it. */
export function describeGaps(gaps: Gap[], field: "reason" | "reasonForModel" = "reason"): string[] {
  const reasonOf = (gap: Gap): string => excerpt(gap[field], REASON_LENGTH).replace(/\.$/, "");
  const byKind = Map.groupBy(gaps, ({ kind }) => kind);
  return [...byKind].map(([kind, group]) => {
    if (kind === "file") {
      const files = new Map(group.map((gap) => [[...gap.parts!][0], reasonOf(gap)]));
      const names = [...files].map(([name, reason]) => `${name} (${reason})`).sort();
      return `${countOf(names.length, "file")} could not be read whole: ${
        listOf(names, FILES_SHOWN)
      }`;
    }
    if (kind === "variable") {
      const names = [...new Set(group.flatMap(({ parts }) => [...parts!]))].sort();
      return `The code used ${listOf(names)}, from an earlier question, without computing ` +
        `${names.length > 1 ? "them" : "it"} afresh: ${reasonOf(group[0]!)}`;
    }
    const [reason, ...others] = [...new Set(group.map(reasonOf))].sort();
    const why = `${others.length > 0 ? ", among other causes" : ""}: ${reason}`;
    if (kind === "call") return `${countOf(countMissing(group), "sub-call")} got no reply${why}`;
    if (kind === "cell") {
      const files = new Set(
        group.flatMap(({ parts }) => [...parts!]).map((cell) => cell.split("\0")[0]!),
      );
      return `llm_extract did not finish ${countOf(files.size, "document")} (${
        listOf([...files].sort())
      })${why}`;
    }
    if (kind === "child") return `${countOf(group.length, "child agent")} gave no answer${why}`;
    return `llm_map did not finish its list of ${countOf(countMissing(group), "item")}${why}`;
  }).sort();
}

/** Two gaps may lack the same part. */
function countMissing(gaps: Gap[]): number {
  const sizes = Map.groupBy(gaps, ({ subject }) => subject).values().flatMap((same) =>
    same[0]!.parts
      ? [same.map(({ parts }) => parts!).reduce((all, parts) => all.union(parts)).size]
      : same.map(({ count = 1 }) => count)
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}
