/**
 * Copies of Python's heap. Half of a clean heap is zeros, which are neither kept nor touched.
 * @module
 */

import { Buffer } from "node:buffer";

export type Range = [start: number, end: number];

/** A blank block of this size can only be unused stack or unallocated memory. */
const BLOCK_BYTES = 2 ** 19;

/** The blocks of `heap` that hold anything. */
export function usedRanges(heap: Uint8Array): Range[] {
  const blank = new Uint8Array(BLOCK_BYTES);
  const ranges: Range[] = [];
  for (let start = 0; start < heap.length; start += BLOCK_BYTES) {
    const block = heap.subarray(start, start + BLOCK_BYTES);
    if (Buffer.compare(block, blank) !== 0) ranges.push([start, start + block.length]);
  }
  return ranges;
}

/** Gives a function that puts a heap, which may have grown, back as `heap` is now. */
export function rememberHeap(heap: Uint8Array): (current: Uint8Array) => void {
  const copies = usedRanges(heap).map(([start, end]) => ({ start, bytes: heap.slice(start, end) }));
  return (current) => {
    let done = 0;
    for (const { start, bytes } of copies) {
      current.fill(0, done, start).set(bytes, start);
      done = start + bytes.length;
    }
    current.fill(0, done);
  };
}
