/**
 * Tells the names in a text, which come from the data, from its wording, which a job may change.
 * Where a word could be either, it is wording: a right job must not be refused.
 * @module
 */

/** A longer value is a row's text, and its words are no names. */
const MOST_WORDS = 4;
/** It looks ahead, so that a string inside another, as in SQL, is found too. */
const QUOTED = /(?<![\p{L}\d])(?=(["'])((?:(?!\1)[^\\\n]){1,80})\1)/gu;
/** A record's key, unlike a tally's, has a text for its value. */
const RECORD_KEY = /(["'])[^"'\n]*\1: ?(?=["'])/g;
/** A printed line with one name and its figures, such as `Acme Ltd: 12 (4%)`. */
const TALLY_LINE = /^(?=.*\d)[^\p{L}\n]*\p{L}[\p{L} &'.-]{0,80}[^\p{L}\n]*$/gmu;
/** Values that any prose may have as plain words. */
const PLAIN_VALUE = /^(.|yes|no|none|all|other|true|false|unknown|total)$/;
const CODE = /^\p{Lu}{2,3}$/u;

/** In lower case, except for a code, since the state `IN` is not the word "in". */
export function wordsIn(text: string): string[] {
  return (text.match(/\p{L}+/gu) ?? []).map((word) => CODE.test(word) ? word : word.toLowerCase());
}

/** In the spelling that names are compared in. */
export function phraseOf(text: string): string {
  return wordsIn(text).join(" ");
}

/** The short strings in code, JSON or printed values. */
export function quotedIn(text: string): Set<string> {
  return new Set(text.matchAll(QUOTED).map(([, , value]) => phraseOf(value!)));
}

/** Every run of up to four words. */
export function* phrasesIn(text: string): Generator<string> {
  const words = wordsIn(text);
  for (let start = 0; start < words.length; start++) {
    for (let end = Math.min(start + MOST_WORDS, words.length); end > start; end--) {
      yield words.slice(start, end).join(" ");
    }
  }
}

/** Of code or JSON, where a line break may be written as an escape. */
export function unescaped(texts: string[]): string {
  return texts.join("\n").replace(/\\[nrt]/g, " ");
}

export class RunNames {
  readonly #wording: Set<string>;
  readonly #values = new Set<string>();

  /**
   * `written` is the text of the user and of sub-calls, and `maps` holds the categories. `rows` are
   * the results of queries, as JSON.
   */
  constructor(
    { steps, written, maps, rows }: {
      steps: { code: string; output: string }[];
      written: string[];
      maps: string[];
      rows: string;
    },
  ) {
    const categories = quotedIn(maps.join("\n"));
    const columns = quotedIn(rows.match(/"[^"]*":/g)?.join() ?? "");
    const typed = new Set<string>();
    const add = (value: string): void => {
      if (!columns.has(value) && !PLAIN_VALUE.test(value)) this.#values.add(value);
    };
    for (const { code, output } of steps) {
      for (const phrase of phrasesIn(unescaped([code]))) typed.add(phrase);
      const printed = output.replace(/^Note\b.*/gm, "").replace(RECORD_KEY, "");
      // What the model typed before it was printed is a label of its own.
      for (
        const value of [...quotedIn(printed), ...printed.match(TALLY_LINE)?.map(phraseOf) ?? []]
      ) {
        if (!typed.has(value) || categories.has(value)) add(value);
      }
    }
    quotedIn(rows).forEach(add);
    this.#wording = typed.union(new Set(wordsIn(unescaped(written))));
  }

  /** In order: the words that code put in the text, and the values that the model copied. */
  in(text: string): Set<string> {
    return new Set(
      phrasesIn(text).filter((phrase) =>
        this.#values.has(phrase) || !phrase.includes(" ") && !this.#wording.has(phrase)
      ),
    );
  }
}
