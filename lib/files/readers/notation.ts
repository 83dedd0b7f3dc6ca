/**
 * How plain text shows what a document shows by position or by font. Every format uses the same.
 * @module
 */

import dingbats from "dingbat-to-unicode";

export interface TextStyle {
  position?: "raised" | "lowered";
  isStruck?: boolean;
  isHidden?: boolean;
  font?: string;
}

const PLAIN = "0123456789+-−–=()";
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾";
/** Raising these changes no meaning, and a search should still find "21st". */
const SAME_WHEN_RAISED = /^(st|nd|rd|th|[^\p{L}\p{Nd}+−–-]*|\[.*\])$/u;
const SYMBOL_FONT = /^(Symbol(?=MT|$)|Webdings|Wingdings(?:[ -]?([23]))?)/i;

export const [TICKED, UNTICKED] = ["☒", "☐"];
export const UNMARKED_STRIKES = "cells that a conditional format strikes out look like any other";

/** `10⁶`, or `x^(n+1)` where Unicode has no raised form. */
export function raised(text: string): string {
  return aroundSpaces(text, (core) => {
    if (SAME_WHEN_RAISED.test(core)) return core;
    if (/[^\d+\-−–=(), ]/.test(core)) return `^${grouped(core)}`;
    return core.replace(/[^, ]/g, (character) => RAISED[PLAIN.indexOf(character)]!);
  });
}

/** `x_i`, and `CO₂`. */
export function lowered(text: string): string {
  return aroundSpaces(text, (core) => {
    if (!/^\d+$/.test(core)) return /[\p{L}\d]/u.test(core) ? `_${grouped(core)}` : core;
    return core.replace(/./g, (digit) => String.fromCharCode(0x2080 + Number(digit)));
  });
}

/** In brackets, unless it is one letter or one number. */
export function grouped(text: string): string {
  return /^(.|[\d.]+|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}

export function styled(text: string, { position, isStruck, isHidden, font }: TextStyle): string {
  if (font) text = fromSymbolFont(text, font);
  if (position) text = (position === "raised" ? raised : lowered)(text);
  if (isStruck) text = aroundSpaces(text, (core) => `~~${core}~~`);
  return isHidden ? aroundSpaces(text, (core) => `[hidden: ${core}]`) : text;
}

/** In the font Symbol, `m` is drawn as μ, and in Wingdings `þ` as a ticked box. */
export function fromSymbolFont(text: string, font: string): string {
  const [, family, number] = font.match(SYMBOL_FONT) ?? [];
  if (!family) return text;
  const typeface = number ? `Wingdings ${number}` : family;
  return text.replace(/[!-\xff\uf020-\uf0ff]/g, (character) => {
    const symbol = dingbats.codePoint(typeface, character.charCodeAt(0) & 0xff)?.string;
    return symbol ? FAMILIAR[symbol] ?? symbol : character;
  });
}

/** The boxes of Wingdings have code points of their own, which few readers know. */
const FAMILIAR: Record<string, string> = {
  "🗹": "☑",
  "🗷": TICKED,
  "⌧": TICKED,
  "◻": UNTICKED,
  "□": UNTICKED,
  "🞏": UNTICKED,
  "🞎": UNTICKED,
  "🗸": "✓",
  "🗶": "✗",
};

/** An address that the text already shows, or that leads within the document, is left out. */
export function linked(text: string, address: string | undefined): string {
  if (!address || /^(#|javascript:|data:)/i.test(address)) return text;
  return showsAddress(text, address) ? text : aroundSpaces(text, (core) => `${core} <${address}>`);
}

export function showsAddress(text: string, address: string): boolean {
  return text.includes(address.replace(/^(mailto:|tel:|https?:\/\/)|\/$/g, ""));
}

/** Such as `[note by Ada: too high]`, on one line. */
export function remark(kind: string, text: string, author?: string): string {
  const by = author?.trim() ? ` by ${author.trim()}` : "";
  return `[${kind}${by}: ${text.trim().replace(/\s+/g, " ")}]`;
}

export function picture(description?: string): string {
  return description?.trim() ? remark("picture", description) : "[picture]";
}

/** Headers and footers come last in a text, and a picture there is taken for a logo. */
export function marksPictures(text: string): boolean {
  return /\[picture[:\]]/.test(text.split(/^\[page (?:header|footer)\]: /m, 1)[0]!);
}

function aroundSpaces(text: string, change: (core: string) => string): string {
  const core = text.trim();
  return core ? text.replace(core, () => change(core)) : text;
}

/** As people type a word to search for it: `CO2`, and `fi` as two letters. `101₂` stays. */
export function searchable(text: string): string {
  return text.replace(
    /[₀-₉]+|[ﬀ-ﬆ]/g,
    (found, at) => /\d/.test(text[at - 1] ?? "") ? found : found.normalize("NFKC"),
  );
}
