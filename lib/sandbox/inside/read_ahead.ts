/**
 * Makes few calls to the keeper, since each costs more than reading a small file. While reads follow
 * one another, through a file or from one file to the next, each call fetches twice as much.
 * @module
 */

import type { Access } from "../protocol.ts";
import { DATA_BYTES, type FileRange, type KeeperLink, MAX_SPANS } from "./link.ts";

/** What even the smallest file counts for. */
const FILE_BYTES = DATA_BYTES / MAX_SPANS;
/** A loop that skips this many files, such as the empty ones, still counts as going in order. */
const MAX_SKIP = 8;

export class ReadAhead {
  readonly #keeper: KeeperLink;
  readonly #files: Access["files"];
  readonly #fetched = new Map<number, { position: number; bytes: Int8Array | null }>();
  #last: FileRange = { file: -1, position: 0, length: 0 };
  #budget = 0;

  constructor(keeper: KeeperLink, files: Access["files"]) {
    this.#keeper = keeper;
    this.#files = files;
  }

  /** The start of a span, valid until the next call: empty at the file's end, null if it fails. */
  read(span: FileRange): Int8Array | null {
    const held = this.#held(span);
    if (held?.length) return held;
    this.#fetch(span);
    return this.#held(span);
  }

  #held({ file, position, length }: FileRange): Int8Array | null {
    const part = this.#fetched.get(file);
    if (!part?.bytes || position < part.position) return null;
    return part.bytes.subarray(position - part.position, position - part.position + length);
  }

  #fetch({ file, position, length }: FileRange): void {
    const last = this.#last;
    const follows = file === last.file
      ? position === last.position + last.length
      : position === 0 && file > last.file && file <= last.file + MAX_SKIP;
    this.#budget = Math.min(
      Math.max(follows ? 2 * this.#budget : 0, length, FILE_BYTES),
      DATA_BYTES,
    );

    const spans: FileRange[] = [];
    for (let room = this.#budget; room >= FILE_BYTES; file++, position = 0) {
      // Only a conversion has no entry, and nothing follows it.
      const size = this.#files[file]?.size ?? (spans.length === 0 ? Infinity : null);
      if (size === null) break;
      this.#last = { file, position, length: Math.min(size - position, room) };
      spans.push(this.#last);
      room -= Math.max(this.#last.length, FILE_BYTES);
    }
    this.#fetched.clear();
    this.#keeper.readSpans(spans).forEach((bytes, index) => {
      this.#fetched.set(spans[index]!.file, { position: spans[index]!.position, bytes });
    });
  }
}
