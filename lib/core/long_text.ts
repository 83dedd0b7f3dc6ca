/**
 * A text of many megabytes, such as one that a parent hands to a child. Its pieces lie in shared
 * memory, so it passes between threads without a copy.
 * @module
 */

export interface LongText {
  /** As a string would count it. */
  length: number;
  /** UTF-8, each of whole characters. */
  pieces: Uint8Array[];
}

export function appendTo(text: LongText, piece: string): void {
  const bytes = new TextEncoder().encode(piece);
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
  shared.set(bytes);
  text.pieces.push(shared);
  text.length += piece.length;
}
