/**
 * Tells text from binary. repl/files.py has the same rule.
 * @module
 */

/** How much of a file's start decides. */
export const HEAD_BYTES = 8192;

/** Text may hold a stray NUL, and a stray byte that is not UTF-8. */
export function isBinary(head: Uint8Array): boolean {
  if (!head.includes(0)) return false;
  const odd = [...new TextDecoder().decode(head)].filter((each) => "\0\ufffd".includes(each));
  return odd.length > head.length / 20;
}
