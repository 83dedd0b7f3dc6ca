/**
 * The files chosen so far, and a tally of what was passed over.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import { countOf, formatCount } from "../../core/text.ts";
import { checkFileCount } from "../limits.ts";

/** A file on the host. */
export interface Found {
  path: string;
  size: number;
  mtimeMs: number;
}

const REASONS = {
  hidden: "hidden (--hidden takes them)",
  ignored: "ignored by git (--no-ignore takes them)",
  link: "linked to a folder, or to a file outside the selection",
  log: "written by earlier fast-rlm runs",
  output: "being written by this run",
  unreadable: "unreadable",
};
export type Reason = keyof typeof REASONS;

const MAX_NOTICES = 20;

export class NotAFileError extends Error {
  override message = "it is not a regular file";
}

export class Selection {
  /** By absolute path, as the user would write it. */
  readonly files = new Map<string, Found>();
  /** Why each path that should have text could not be read. */
  readonly unread = new Map<string, string>();
  readonly #leftOut = new Map<string, Reason>();
  readonly #notify: (text: string) => void;
  readonly #told = new Set<string>();

  constructor(notify: (text: string) => void) {
    this.#notify = notify;
  }

  add(shown: string, file: Found): void {
    checkFileCount(this.files.set(shown, file).size);
  }

  leaveOut(shown: string, reason: Reason): void {
    this.#leftOut.set(shown, reason);
  }

  cannotRead(shown: string, error: unknown): void {
    this.leaveOut(shown, "unreadable");
    const why = shown.includes("\ufffd") ? "its name is not valid UTF-8" : reasonOf(error);
    // A broken link, a socket or a file that has just been deleted has no text to miss.
    const hasNoText = error instanceof Deno.errors.NotFound && !shown.includes("\ufffd") ||
      error instanceof NotAFileError;
    if (!hasNoText) this.unread.set(shown, why);
    this.tell(`${shown} is left out: ${why}`);
  }

  /** For a file that is taken, but without something that it holds. */
  readInPart(shown: string, problem: string): void {
    this.unread.set(shown, problem);
    this.tell(`${shown}: ${problem}`);
  }

  /** Says each thing about a file once, and stops before a large folder floods the terminal. */
  tell(text: string): void {
    if (this.#told.size > MAX_NOTICES || this.#told.has(text)) return;
    const isLast = this.#told.add(text).size > MAX_NOTICES;
    this.#notify(isLast ? "More input files have problems, which are not listed" : text);
  }

  /** A folder that is left out is not searched, so it counts as one. */
  describeLeftOut(): string {
    const entries = [...this.#leftOut].filter(([shown]) => !this.files.has(shown));
    if (entries.length === 0) return "";
    const counts = [...Map.groupBy(entries, ([, reason]) => reason)]
      .map(([reason, { length }]) => `${formatCount(length)} ${REASONS[reason]}`);
    return `Left out ${countOf(entries.length, "path")}: ${counts.sort().join(", ")}`;
  }
}

export function foundAt(path: string, { size, mtime }: Deno.FileInfo): Found {
  return { path, size, mtimeMs: mtime?.getTime() ?? 0 };
}

/** Why a file cannot be read, without the system's repetition of its path. */
export function reasonOf(error: unknown): string {
  if (error instanceof Deno.errors.NotFound) return "it does not exist";
  if (error instanceof Deno.errors.PermissionDenied) return "permission is denied";
  return messageOf(error);
}
