/**
 * Tells the names in a text, which come from the data, from its wording, which a job may change.
 * @module
 */

/** A longer value is a row's text, and its words are no names. */
const MOST_WORDS = 4;
const QUOTED = /(?<![\p{L}\d])(["'])((?:(?!\1)[^\\\n]){1,80})\1/gu;
/** A capital that does not open a sentence. */
const PROPER_NOUN = /(?<=[\p{L}\d,:;)*] [*_(]*)\p{Lu}\p{L}+/gu;

export function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/\p{L}+/gu) ?? [];
}

/** The short strings in code, JSON or printed values, each as its words. */
export function quotedIn(text: string): Set<string> {
  return new Set(text.matchAll(QUOTED).map(([, , value]) => wordsIn(value!).join(" ")));
}

/** The words that a model wrote, in code or as a reply. */
export function wordingOf(texts: string[]): Set<string> {
  return new Set(wordsIn(texts.join("\n").replace(/\\[nrt]/g, " ")));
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

export class RunNames {
  readonly #wording: Set<string>;
  readonly #printed: Set<string>;
  readonly #values: Set<string>;

  /** `written` is by the user or a model, and `printed` is what the code showed of the data. */
  constructor(texts: { written: string[]; printed: string[]; columns: string[] }) {
    this.#wording = wordingOf(texts.written);
    const columns = new Set(texts.columns.map((name) => wordsIn(name).join(" ")));
    this.#printed = wordingOf(texts.printed).difference(columns);
    this.#values = quotedIn(texts.printed.join("\n")).difference(columns);
  }

  /** In order: the words that code put in the text, and those that the model copied from output. */
  in(text: string): Set<string> {
    const proper = wordingOf(text.match(PROPER_NOUN) ?? []).intersection(this.#printed);
    return new Set(
      phrasesIn(text).filter((phrase) =>
        this.#values.has(phrase) && phrase.length > 1 || proper.has(phrase) ||
        !phrase.includes(" ") && !this.#wording.has(phrase)
      ),
    );
  }
}
