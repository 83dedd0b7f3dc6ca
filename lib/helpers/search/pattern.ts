/**
 * Turns a regular expression as Python's users write it into one for ripgrep.
 * @module
 */

export interface Pattern {
  regex: string;
  /** A match may run over several lines. */
  multiline: boolean;
}

/** An escape, a class, the opening of a group, a count, or one character. */
const TOKEN =
  /\\[pPxuUb]\{[^}]*\}|\\[pP].|\\x..|\\u.{4}|\\U.{8}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?(?:P?<\w+>|[\w-]*[:)])|\{[\d,]*\}|./gsu;
const RENAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\\Z": "$" };
const HYPHEN_BREAK = String.raw`(?:[-\u00ad\u2010] ?\n\s*)?`;

function tokensOf(pattern: string): string[] {
  return (pattern.match(TOKEN) ?? []).map((token) =>
    // Python takes a brace that is not part of a count as text.
    token === "{" ? "\\{" : RENAMED[token] ?? token.replace(/^\{,/, "{0,").replaceAll("\n", "\\n")
  );
}

export function linePattern(pattern: string): Pattern {
  const tokens = tokensOf(pattern);
  return { regex: tokens.join(""), multiline: tokens.includes("\\n") };
}

/** A PDF breaks its lines anywhere: at a space, after a hyphen, or with a hyphen inside a word. */
export function wrappedPattern(pattern: string): Pattern {
  const tokens = tokensOf(pattern);
  const isLetter = (token = ""): boolean => /^\p{L}$/u.test(token);
  const isSpace = (token = ""): boolean => token === " " || token === "\\ ";
  const parts = tokens.map((token, n) => {
    if (isSpace(token)) return String.raw`(?:\s+)`;
    if (token === "-" || token === "\\-") return String.raw`(?:[-\u2010\u2011](?: ?\n\s*)?)`;
    return isLetter(token) && isLetter(tokens[n + 1]) ? token + HYPHEN_BREAK : token;
  });
  return { regex: parts.join(""), multiline: true };
}

/** Makes each match reach the end of its line, so that a line has at most one. */
export function toLineEnd(regex: string): string {
  return String.raw`(?:${regex})(?-u:[^\n]*)`;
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
