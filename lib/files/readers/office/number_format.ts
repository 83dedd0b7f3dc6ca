/**
 * A cell's number as text that keeps both its whole value and what its format says that it is: a
 * date, a share, a code with leading zeros, or an amount in a currency or unit.
 * @module
 */

export interface NumberFormat {
  kind?: "date" | "time" | "duration" | "percent";
  /** Postcodes and account numbers keep their leading zeros. */
  digits?: number;
  before?: string;
  after?: string;
}

const DAY_MS = 86_400_000;
const LITERAL = /"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|(\p{Sc})|[_*].|\[[^\]]*\]/gu;

/** A code of the same kind as one of the formats that a workbook need not spell out. */
export function builtInCode(id: number): string {
  if (id === 9 || id === 10) return "0%";
  if (id === 46) return "[h]";
  if ([18, 19, 20, 21, 32, 33, 45, 47].includes(id)) return "h";
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "d" : "";
}

export function parseFormat(code: string): NumberFormat {
  // Literals are blanked out in place, so that what is left can be searched.
  const blanked = code.replace(LITERAL, (literal) => " ".repeat(literal.length))
    .replace(/General/gi, "#######");
  const [symbols = ""] = blanked.split(";");
  if (/\[(h+|m+|s+)\]/i.test(code)) return { kind: "duration" };
  if (/[yd]/i.test(symbols)) return { kind: "date" };
  if (/[hs]/i.test(symbols)) return { kind: "time" };
  if (/m/i.test(symbols)) return { kind: "date" };
  if (symbols.includes("%")) return { kind: "percent" };

  const start = symbols.search(/[#0?]/);
  if (start < 0) return {};
  const end = symbols.search(/[#0?][^#0?]*$/) + 1;
  const [before, after] = [code.slice(0, start), code.slice(end, symbols.length)].map(wordsIn);
  // A comma after the digits shows thousands, and a suffix such as "k" does not fit the whole
  // value.
  const isScaled = /[#0?],+(?![,#0?])/.test(symbols);
  return {
    digits: /^0[0 -]*0$/.test(symbols.trim()) ? symbols.replace(/[^0]/g, "").length : undefined,
    before: before!.trimStart(),
    after: isScaled ? after!.match(/\p{Sc}/u)?.[0] : after!.trimEnd(),
  };
}

/** The literal text of a part of a code, unless it is mere punctuation. */
function wordsIn(code: string): string {
  const literals = new RegExp(`${LITERAL.source}|( )`, "gu");
  const text = [...code.matchAll(literals)].map((match) => match.slice(1).join("")).join("");
  return /[\p{L}\p{Sc}%‰°]/u.test(text) ? text.replace(/[()]/g, "") : "";
}

/** Excel computes with 15 digits and stores 17, so 0.3 may be saved as 0.30000000000000004. */
function rounded(number: number): string {
  return String(Number(number.toPrecision(15)));
}

export function showNumber(stored: string, format: NumberFormat = {}, from1904 = false): string {
  const { kind, digits = 0, before = "", after = "" } = format;
  const number = Number(stored);
  if (Number.isNaN(number)) return stored;
  const plain = /^-?\d+$/.test(stored) ? stored : rounded(number);
  if (kind === "percent") return `${rounded(number * 100)}%`;
  if (!kind) return before + (/^\d+$/.test(plain) ? plain.padStart(digits, "0") : plain) + after;

  const ms = Math.round(Math.abs(number) * DAY_MS);
  // Excel counts a 29 February 1900, which never was.
  const epochMs = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, number < 60 ? 31 : 30);
  const time = new Date(epochMs + ms);
  if (!(time.getUTCFullYear() <= 9999)) return plain;
  const [day, clock] = time.toISOString().replace(/(\.000)?Z$/, "").split("T") as [string, string];
  if (kind === "duration") {
    return (number < 0 ? "-" : "") + Math.floor(ms / 3_600_000) + clock.slice(2);
  }
  if (number < 0) return plain;
  if (kind === "time" && number < 1) return clock;
  return clock === "00:00:00" ? day : `${day} ${clock}`;
}
