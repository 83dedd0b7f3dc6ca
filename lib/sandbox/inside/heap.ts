/**
 * Copies of Python's heap. Half of a clean heap is zeros, which are neither kept nor touched.
 * @module
 */

import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";

export type ByteRange = [start: number, end: number];

/** A blank block of this size can only be unused stack or unallocated memory. */
const BLOCK_BYTES = 2 ** 19;
const BLANK = new Uint8Array(BLOCK_BYTES);
const PIECE_BYTES = 256;
const ENTRY_BYTES = 4 + PIECE_BYTES;
const MAX_CHANGED_BYTES = 16 * 2 ** 20;

/** Each block, by its start. */
function* blocksOf(heap: Uint8Array): Generator<[number, Uint8Array]> {
  for (let start = 0; start < heap.length; start += BLOCK_BYTES) {
    yield [start, heap.subarray(start, start + BLOCK_BYTES)];
  }
}

function isBlank(block: Uint8Array): boolean {
  return Buffer.compare(block, BLANK.subarray(0, block.length)) === 0;
}

/** The blocks of `heap` that hold anything. */
export function usedRanges(heap: Uint8Array): ByteRange[] {
  return [...blocksOf(heap)]
    .flatMap(([start, block]): ByteRange[] =>
      isBlank(block) ? [] : [[start, start + block.length]]
    );
}

/** The heap before any agent has used it. An agent's own heap differs from it in few places. */
export class CleanHeap {
  readonly #blocks: Map<number, Uint8Array>;
  #checksum: number | undefined;

  constructor(heap: Uint8Array) {
    this.#blocks = new Map(usedRanges(heap).map(([start, end]) => [start, heap.slice(start, end)]));
  }

  /** A checksum. Two processes can take over each other's changes only if theirs are equal. */
  get checksum(): number {
    return this.#checksum ??= this.#blocks.values().reduce((sum, block) => crc32(block, sum), 0);
  }

  /** For each piece that differs, its offset and its bytes. Null if that is too much to move. */
  changesIn(heap: Uint8Array): Uint8Array | null {
    const words = new Int32Array(heap.buffer);
    const offsets: number[] = [];
    for (const [start, block] of blocksOf(heap)) {
      const clean = this.#blocks.get(start) ?? BLANK.subarray(0, block.length);
      if (Buffer.compare(block, clean) === 0) continue;
      const cleanWords = new Int32Array(clean.buffer, 0, clean.length / 4);
      for (let word = 0; word < cleanWords.length; word++) {
        if (cleanWords[word] === words[start / 4 + word]) continue;
        offsets.push(start + (word * 4 & -PIECE_BYTES));
        word |= PIECE_BYTES / 4 - 1;
      }
      if (offsets.length * PIECE_BYTES > MAX_CHANGED_BYTES) return null;
    }
    const changes = Buffer.alloc(offsets.length * ENTRY_BYTES);
    offsets.forEach((offset, n) => {
      changes.writeUInt32LE(offset, n * ENTRY_BYTES);
      changes.set(heap.subarray(offset, offset + PIECE_BYTES), n * ENTRY_BYTES + 4);
    });
    return changes;
  }

  /** Puts a heap, which may have grown, back as it was, and then makes these changes. */
  restore(heap: Uint8Array, changes: Uint8Array = new Uint8Array()): void {
    for (const [start, block] of blocksOf(heap)) {
      const copy = this.#blocks.get(start);
      if (copy) block.set(copy);
      // Reading a page that was never written takes no memory, but clearing it would.
      else if (!isBlank(block)) block.fill(0);
    }
    const view = new DataView(changes.buffer);
    for (let at = 0; at < changes.length; at += ENTRY_BYTES) {
      heap.set(changes.subarray(at + 4, at + ENTRY_BYTES), view.getUint32(at, true));
    }
  }
}
