/**
 * Rejoins the words that a line's end has split, so that a search finds them. Whether the hyphen
 * stays ("long-term") or goes ("termination") is told by how the document spells the word
 * elsewhere.
 * @module
 */

/** Follows a hyphen that ends a line, when the next line goes on beneath it. */
export const LINE_END = "\ufdd0";

/** The start of the word, the next line's indent, the rest, and the punctuation after it. */
const SPLIT = /[-‐]\ufdd0(?<=(\p{L}{1,40})..)\n+(\t*)(\p{L}+)([^\s\ufdd0]*)(\n| ?)/gu;
/** As in "short- and long-term". */
const CONJUNCTION = /^(and|or|to|und|oder|bzw|en|of|och|og)$/;

/** Words that usually keep their hyphen, for a document too short to show its own spelling. */
const STARTS_COMPOUND = /^(well|self|long|short|full|half|high|low|cross|third|first|non)$/i;

/** Takes and gives the text of each page. */
export function rejoinWords(pages: string[]): string[] {
  const text = pages.join("\f");
  if (!text.includes(LINE_END)) return pages;
  // The halves of split words must not count as words.
  const whole = text.replace(SPLIT, "\ufdd1 ").toLowerCase();
  const words = new Set(whole.match(/[\p{L}\ufdd1]+/gu));
  const compounds = new Set(
    whole.matchAll(/[-‐](?<=(\p{L}{1,40}).)(\p{L}+)/gu).map(([, a, b]) => `${a}-${b}`),
  );

  /**
   * Whether the document spells the word with a hyphen elsewhere. Undefined if it has neither
   * spelling.
   */
  function isCompound(start: string, rest: string): boolean | undefined {
    if (words.has((start + rest).toLowerCase())) return false;
    if (compounds.has(`${start}-${rest}`.toLowerCase()) || /^\p{Lu}\p{Ll}/u.test(rest)) return true;
  }
  // Web pages and most word processors split no words, so every hyphen of theirs stays.
  const known = [...text.matchAll(SPLIT)].map(([, start, , rest]) => isCompound(start!, rest!));
  const count = (value: boolean): number => known.filter((each) => each === value).length;
  const splitsWords = count(true) <= 4 * count(false) + 2;
  const isWord = (part: string): boolean => part.length > 3 && words.has(part.toLowerCase());

  return pages.map((page) =>
    page.replace(SPLIT, (found, start, indent, rest, after, end) => {
      if (CONJUNCTION.test(rest) && !words.has((start + rest).toLowerCase())) return found;
      const stays = isCompound(start, rest) ??
        (!splitsWords || (isWord(start) && isWord(rest)) ||
          (STARTS_COMPOUND.test(start) && rest.length > 3));
      return `${stays ? "-" : ""}${rest}${after}${end === " " ? `\n${indent}` : end}`;
    }).replaceAll(LINE_END, "")
  );
}
