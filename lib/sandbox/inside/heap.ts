/**
 * Copies of Python's heap. Half of a clean heap is zeros, which are neither kept nor touched.
 * @module
 */

import { Buffer } from "node:buffer";

export type Range = [start: number, end: number];

/** A blank block of this size can only be unused stack or unallocated memory. */
const BLOCK_BYTES = 2 ** 19;
const BLANK = new Uint8Array(BLOCK_BYTES);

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
export function usedRanges(heap: Uint8Array): Range[] {
  return [...blocksOf(heap)]
    .flatMap(([start, block]): Range[] => isBlank(block) ? [] : [[start, start + block.length]]);
}

/** Gives a function that puts a heap, which may have grown, back as `heap` is now. */
export function rememberHeap(heap: Uint8Array): (current: Uint8Array) => void {
  const copies = new Map(usedRanges(heap).map(([start, end]) => [start, heap.slice(start, end)]));
  return (current) => {
    for (const [start, block] of blocksOf(current)) {
      const copy = copies.get(start);
      if (copy) block.set(copy);
      // Reading a page that was never written takes no memory, but clearing it would.
      else if (!isBlank(block)) block.fill(0);
    }
  };
}
