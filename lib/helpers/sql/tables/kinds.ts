/**
 * Decides a column's type from its text, and writes the SQL that converts it. DuckDB's own reader
 * guesses at dates, and rounds a number that does not fit the type that it sampled. Here each value
 * is checked as it is read, and a column that could mean two things stays text.
 * @module
 */

import { literal } from "./quoting.ts";

export interface Kind {
  type: string;
  /** What a value must match, in the syntax that JavaScript and DuckDB share. Text has none. */
  pattern?: string;
  /** SQL that converts a value that matches, or gives NULL. */
  convert?(text: string): string;
  /** A currency or percent sign that the conversion drops. */
  unit?: string;
  /** Why a column that looks like numbers or dates stays text. */
  doubt?: string;
}

export type DecimalMark = "." | ",";

export const TEXT: Kind = { type: "VARCHAR" };

/** In a column of numbers or dates, these stand for no value. */
export const MISSING = "|-|–|na|n/a|#n/a|null|nan|none";
const IS_MISSING = new RegExp(`^(${MISSING})$`, "i");

const UNIT = /[$€£¥₹%]/;
const SPACES = " \u00a0\u202f";
/** Decimals with more places than this were written from floating point, if they are short. */
const MAX_EXACT_SCALE = 9;
const DOUBLE_DIGITS = 17;
/** DuckDB cuts a median or a quantile to its column's scale. */
const SPARE_SCALE = 2;
/** With this share of numbers, a column's other values are worth a mention. */
const MOSTLY = 0.8;

const TIME = String.raw`\d\d?:\d\d(:\d\d(\.\d{1,6})?)?`;
const ISO_DAY = String.raw`\d{4}-\d\d-\d\d`;
const ISO_TIME = String.raw`[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?`;
const TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"];
const MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*";
const DAY_AND_MONTH = String.raw`\d\d?[-/.]\d\d?[-/.]`;

/** `mark` is the decimal mark of the rest of the table, if that is known. */
export function kindOf(cells: Iterable<string>, mark?: DecimalMark): Kind {
  const values = filled(cells);
  if (values.length === 0) return TEXT;
  if (values.every((value) => /^(true|false)$/i.test(value))) {
    return cast("BOOLEAN", "true|True|TRUE|false|False|FALSE");
  }
  return dateKind(values) ?? numberKind(values, mark) ?? textKind(values);
}

/** The decimal mark, where the values can be read with only one of the two. */
export function markOf(cells: Iterable<string>): DecimalMark | undefined {
  const marks = marksThatFit(filled(cells));
  return marks.length === 1 ? marks[0] : undefined;
}

/** Also where they could be read two ways. */
export function areDates(cells: string[]): boolean {
  const values = filled(cells);
  return values.length > 0 && dateKind(values) !== undefined;
}

export function isNumberOrDate(cell: string): boolean {
  const { type, doubt } = kindOf([cell], ".");
  return type !== TEXT.type || doubt !== undefined;
}

function filled(cells: Iterable<string>): string[] {
  return [...new Set(cells)].map((cell) => cell.trim()).filter((cell) => !IS_MISSING.test(cell));
}

function matcher(pattern: string): (value: string) => boolean {
  const whole = new RegExp(`^(${pattern})$`);
  return (value) => whole.test(value);
}

function cast(type: string, pattern: string): Kind {
  return { type, pattern, convert: (text) => `TRY_CAST(${text} AS ${type})` };
}

function textKind(values: string[]): Kind {
  const others = values.filter((value) => !/^[-+]?\d[-\d.,/: ]*$/.test(value));
  if (others.length === 0 || others.length > values.length * (1 - MOSTLY)) return TEXT;
  return { ...TEXT, doubt: `it holds ${literal(others[0]!.slice(0, 40))} among its figures` };
}

function dateKind(values: string[]): Kind | undefined {
  const all = (pattern: string): boolean => values.every(matcher(pattern));
  for (
    const kind of [
      cast("DATE", ISO_DAY),
      cast("TIMESTAMP", `${ISO_DAY}(${ISO_TIME})?`),
      cast("TIMESTAMPTZ", String.raw`${ISO_DAY}${ISO_TIME}(Z|[-+]\d\d(:?\d\d)?)`),
    ]
  ) if (all(kind.pattern!)) return kind;

  const hasTime = values.some((value) => value.includes(":"));
  const time = hasTime ? `( ${TIME}( [AP]M)?)?` : "";
  const written = (day: string, formats: string[]): Kind | undefined =>
    all(day + time) ? parsedDate(day + time, formats, hasTime) : undefined;
  const plain = written(String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?`, ["%Y %m %d"]) ??
    written(String.raw`\d\d?[- ]${MONTH}[- ]\d{4}`, ["%d %b %Y", "%d %B %Y"]) ??
    written(String.raw`${MONTH} \d\d?,? \d{4}`, ["%b %d %Y", "%B %d %Y"]);
  if (plain) return plain;

  const example = literal(values[0]!);
  const convertIt = "convert it with strptime(column, format)";
  if (all(String.raw`(\d\d?[-/](\d\d?|${MONTH})[-/]|\d\d\.\d\d\.)\d\d${time}`)) {
    return { ...TEXT, doubt: `in ${example} the year has two digits; ${convertIt}` };
  }
  const day = String.raw`${DAY_AND_MONTH}\d{4}`;
  if (!all(day + time)) return undefined;
  const isMonthAt = (place: number): boolean =>
    values.every((value) => Number(value.split(/\D/)[place]) <= 12);
  // Nobody writes the month first with dots.
  const monthFirst = isMonthAt(0) && !/^\d+\./.test(values[0]!);
  if (monthFirst !== isMonthAt(1)) return written(day, [monthFirst ? "%m %d %Y" : "%d %m %Y"]);
  const doubt = monthFirst
    ? `${example} could have the day or the month first; ${convertIt}, and say which you chose`
    : "some of its dates have the day first, and some the month";
  return { ...TEXT, doubt };
}

/** `days` are formats with a space between the parts. */
function parsedDate(pattern: string, days: string[], hasTime: boolean): Kind {
  const type = hasTime ? "TIMESTAMP" : "DATE";
  const formats = days.flatMap((day) => (hasTime ? TIME_FORMATS : [""]).map((time) => day + time));
  const spaced = (text: string): string =>
    String.raw`regexp_replace(trim(${text}), '^(\w+)\W+(\w+)\W+', '\1 \2 ')`;
  return {
    type,
    pattern,
    convert: (text) => `try_strptime(${spaced(text)}, [${formats.map(literal)}])::${type}`,
  };
}

/** A leading zero makes a code, not a number. */
function digitsPattern(mark: DecimalMark, places: string, grouped: boolean): string {
  const separator = `[${mark === "." ? "," : "."}'’${SPACES}]`;
  const groups = String.raw`|[1-9]\d{0,2}(${separator}\d{3})+|[1-9]\d?(,\d\d)+,\d{3}`;
  const whole = String.raw`(0|[1-9]\d*${grouped ? groups : ""})`;
  const fraction = String.raw`[${mark}]\d${places}`;
  return places ? `(${whole}(${fraction})?|${fraction})` : whole;
}

/** As a ledger or a spreadsheet shows an amount: (1,200.50), -€3, 12 % or 5-. */
function amountPattern(mark: DecimalMark, places: string, unit = ""): string {
  const sign = unit && `([${SPACES}]?[${unit}][${SPACES}]?)?`;
  const amount = `${sign}${digitsPattern(mark, places, true)}${sign}`;
  return String.raw`[-+−]?${amount}|${sign}[-−]${amount}|${amount}-|${sign}\(${amount}\)`;
}

function unitOf(values: string[]): string | undefined {
  return values.find((value) => UNIT.test(value))?.match(UNIT)?.[0];
}

function marksThatFit(values: string[]): DecimalMark[] {
  const unit = unitOf(values);
  return ([".", ","] as const).filter((mark) =>
    values.every(matcher(amountPattern(mark, "+", unit)))
  );
}

function numberKind(values: string[], tableMark?: DecimalMark): Kind | undefined {
  const isPhoneNumber = (value: string): boolean => /^\+[\d ]{8,}$/.test(value);
  if (values.some(isPhoneNumber)) return undefined;
  const float = String.raw`[-+]?${digitsPattern(".", "+", false)}([eE][-+]?\d+)?`;
  if (values.some((value) => /\.\d+e|\de[-+]/i.test(value)) && values.every(matcher(float))) {
    return cast("DOUBLE", float);
  }
  const marks = marksThatFit(values);
  if (marks.length === 0) return undefined;
  const marked = values.find((value) => /[.,]/.test(value));
  const mark = marks.length === 1 ? marks[0] : tableMark ?? (marked ? undefined : ".");
  if (!mark) {
    const doubt = `the mark in ${literal(marked!)} could part decimals or thousands; ` +
      "convert it with replace() and a cast, and say which you chose";
    return { ...TEXT, doubt };
  }

  const unit = unitOf(values);
  if (unit === "%" && values.some((value) => /^[^%]*[1-9][^%]*$/.test(value))) {
    return { ...TEXT, doubt: "only some of its figures have a percent sign" };
  }

  let [whole, scale, significant] = [0, 0, 0];
  for (const value of values) {
    const [before = "", after = ""] = value.split(mark).map((part) => part.replace(/\D/g, ""));
    whole = Math.max(whole, before.length);
    scale = Math.max(scale, after.length);
    significant = Math.max(significant, (before + after).replace(/^0+|0+$/g, "").length);
  }
  const isFloat = scale > MAX_EXACT_SCALE && significant <= DOUBLE_DIGITS;
  const types = isFloat ? ["DOUBLE"] : exactTypes(whole, scale);
  if (!types) return undefined;
  const places = isFloat ? "+" : scale ? `{1,${scale}}` : "";
  const plain = `-?${digitsPattern(".", places, false)}`;
  const isPlain = mark === "." && values.every(matcher(plain));
  const cleaned = (text: string): string =>
    `if(regexp_matches(${text}, '[-−(]'), '-', '') || ` +
    `replace(regexp_replace(${text}, '[^0-9${mark}]', '', 'g'), ',', '.')`;
  return {
    type: types.at(-1)!,
    pattern: isPlain ? plain : amountPattern(mark, places, unit),
    convert: (text) =>
      `TRY_CAST(${isPlain ? text : cleaned(text)} AS ${types[0]})::${types.at(-1)}`,
    unit,
  };
}

/** The type to parse as, then the type to compute with: narrow is quick, and wide cannot overflow. */
function exactTypes(whole: number, scale: number): string[] | undefined {
  if (scale === 0) return whole <= 18 ? ["BIGINT"] : whole <= 38 ? ["HUGEINT"] : undefined;
  const places = scale + SPARE_SCALE;
  if (whole + places > 38) return undefined;
  return [`DECIMAL(${whole + places <= 18 ? 18 : 38},${places})`, `DECIMAL(38,${places})`];
}
