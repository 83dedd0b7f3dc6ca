/**
 * Turns a regular expression as Python's users write it into one for ripgrep.
 * @module
 */

export interface Pattern {
  regex: string;
  /** A match may run over several lines. */
  multiline: boolean;
  /** Lines are short, and a match that ends on one may be followed by another there. */
  isWrapped?: boolean;
}

/** An escape, a class, the opening of a group, a count, or one character. */
const TOKEN =
  /\\[pPxuUb]\{[^}]*\}|\\[pP].|\\x..|\\u.{4}|\\U.{8}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?(?:P?<\w+>|[\w-]*[:)])|\{[\d,]*\}|./gsu;
const RENAMED: Record<string, string> = {
  "\n": "\\n",
  "\r": "\\r",
  "\\A": "^",
  "\\Z": "$",
  "\\z": "$",
  "\\ ": " ",
};
/** For each character, those that a reader takes for it. */
const LOOKALIKES: Record<string, string> = {
  " ": String.raw`[ \u00a0\u202f]`,
  "'": String.raw`['\u2018\u2019]`,
  '"': String.raw`["\u201c\u201d]`,
};
const HYPHEN_BREAK = String.raw`(?:[-\u00ad\u2010] ?\n\s*)?`;
const ANYTHING_BUT = /^(\.|\\[SWD]|\[\^.+)$/s;
const MAY_BE_LINE_BREAK = /^( |\\[sWD]|\[\^.+|\[.*\\s.*)$/s;

function tokensOf(pattern: string): string[] {
  return (pattern.normalize().match(TOKEN) ?? []).map((token) =>
    // Python takes a brace that is not part of a count as text.
    token === "{" ? "\\{" : RENAMED[token] ?? token.replace(/^\{,/, "{0,").replaceAll("\n", "\\n")
  );
}

/** A letter such as ü may be stored as one character, or as u and a mark. */
export function eitherComposed(token: string): string {
  const decomposed = [...token].filter((letter) => letter.normalize("NFD") !== letter);
  if (decomposed.length === 0 || token.startsWith("[^")) return token;
  return `(?:${[token, ...decomposed.map((letter) => letter.normalize("NFD"))].join("|")})`;
}

/** Matches what a reader would, and steps over bytes that are not UTF-8. */
function lenient(token: string, next = ""): string {
  if (!ANYTHING_BUT.test(token)) return LOOKALIKES[token] ?? eitherComposed(token);
  const isRun = next === "*" || next === "+";
  if (isRun && token === ".") return "(?-u:.)";
  if (/[^\0-\x7f]|\\[pPuwd]/.test(token) || token === "\\W") return token;
  const mark = token === "." && !next.startsWith("{") ? String.raw`[\u0300-\u036f]?` : "";
  // Where characters are counted, only a first byte may stand for one, or é would count as two.
  return String.raw`(?:${token}${mark}|(?-u:[${isRun ? "\\x80" : "\\xc0"}-\xff]))`;
}

/** Roughly the characters that a pattern spells out: `\/` is `/`, and a bare `+` is none. */
export function literalsOf(pattern: string): string {
  return pattern.replace(
    /\\u([\da-f]{4})|\\(.)|\+/gis,
    (_, code, escaped = "") => code ? String.fromCharCode(parseInt(code, 16)) : escaped,
  );
}

export function linePattern(pattern: string): Pattern {
  const tokens = tokensOf(pattern);
  return {
    regex: tokens.map((token, n) => lenient(token, tokens[n + 1])).join(""),
    multiline: tokens.some((token) => /^(\\n|\(\?\w*s\w*[:)])$/.test(token)),
  };
}

/** A PDF breaks its lines anywhere: at a space, after a hyphen, or with a hyphen inside a word. */
export function wrappedPattern(pattern: string): Pattern {
  const tokens = tokensOf(pattern);
  const isLetter = (token = ""): boolean => /^\p{L}$/u.test(token);
  const first = firstTokensOf(tokens);
  const parts = tokens.map((token, n) => {
    // A match that began with the line break before it would count for the line above.
    if (first.has(n) && MAY_BE_LINE_BREAK.test(token)) return String.raw`(?:^|[${token}&&[^\n]])`;
    if (token === "?" && /^[*+?{]/.test(tokens[n - 1] ?? "")) return "";
    if (token === " ") return String.raw`(?:\s+)`;
    if (token === "-" || token === "\\-") return String.raw`(?:[-\u2010\u2011](?: ?\n\s*)?)`;
    const part = LOOKALIKES[token] ?? eitherComposed(token);
    return isLetter(token) && isLetter(tokens[n + 1]) ? part + HYPHEN_BREAK : part;
  });
  // (?U) keeps each match as short as it can be, so that it does not swallow the next.
  return { regex: `(?U)${parts.join("")}`, multiline: true, isWrapped: true };
}

/** The indexes of the tokens with which a match can start. */
function firstTokensOf(tokens: string[]): Set<number> {
  const first = new Set<number>();
  const groupStartsFirst = [true];
  let isFirst = true;
  for (const [n, token] of tokens.entries()) {
    if (isFirst) first.add(n);
    if (/^\(\?.*\)$/.test(token)) continue;
    if (token.startsWith("(")) groupStartsFirst.push(isFirst);
    else isFirst = token === "|" && groupStartsFirst.at(-1)!;
    if (token === ")") groupStartsFirst.pop();
  }
  return first;
}

/** Makes each match reach the end of its line, so that a long line is not listed once for each. */
export function toLineEnd({ regex, multiline, isWrapped }: Pattern): string {
  if (isWrapped) return regex;
  return String.raw`(?:${regex})(?:${multiline ? "^|" : ""}(?-u:[^\n]*))`;
}

/** Says what to write instead, from ripgrep's complaint about a pattern. */
export function explainRefusal(complaint: string): string {
  const cause = complaint.match(/^error: (.*)/m)?.[1] ?? complaint.replace(/^rg: /, "").trim();
  const wayOut = /look-around|backreference/.test(cause)
    ? "Search for the plain part, then test each hit's .text with `re`"
    : /size limit/.test(cause)
    ? "Use smaller counts in {}, or fewer alternatives; `around` gives the lines near a match"
    : "For plain text, pass re.escape(text)";
  return `search cannot use this pattern: ${cause.split("\n")[0]!.replace(/\.$/, "")}. ${wayOut}.`;
}
