/**
 * Keeps the user's data from deciding the kind of a failure. A CLI that crashes, or a server that
 * refuses a request, may quote the prompt, and a log in it may well say "401 Unauthorized".
 * @module
 */

import type { Message } from "../core/model.ts";

/** In JSON or Python, the letter of an escape is no part of the word that follows it. */
const ESCAPE = /\\(?:[nrt]|u[\da-f]{4})/gi;
const WORD = /[a-z\d]+/gi;
const READ_LENGTH = 4000;
/** How many words in a row must be shared with the request to count as an echo of it. */
const ECHO_WORDS = { reported: 8, printed: 2 };

/**
 * Blanks out what `text` repeats of the request. What a program has merely `printed` may be nothing
 * but an echo. An error that was `reported` as one starts with the service's own words, which stay
 * even if the data holds them too.
 */
export function withoutEcho(
  text: string,
  request: readonly Message[],
  origin: keyof typeof ECHO_WORDS,
): string {
  const sentWords = request.flatMap(({ text }) => unescaped(text).match(WORD) ?? []);
  const sent = inRow(sentWords);
  const length = Math.min(ECHO_WORDS[origin], sentWords.length || Infinity);
  const read = origin === "reported" ? text.slice(0, READ_LENGTH) : text.slice(-READ_LENGTH);
  const words = [...unescaped(read).matchAll(WORD)];
  const characters = read.split("");
  let isOpening = origin === "reported";
  for (let first = 0; first + length <= words.length; first++) {
    const run = words.slice(first, first + length);
    const last = run.at(-1)!;
    if (!sent.includes(inRow(run.map(([word]) => word)))) isOpening = false;
    else if (!isOpening) characters.fill(" ", run[0]!.index, last.index + last[0].length);
  }
  return characters.join("");
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (escape) => " ".repeat(escape.length));
}

function inRow(words: string[]): string {
  return ` ${words.join(" ").toLowerCase()} `;
}
