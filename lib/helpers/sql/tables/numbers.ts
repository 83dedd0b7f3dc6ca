/**
 * Numbers as people write them: with either decimal mark, groups of digits, and a unit.
 * @module
 */

import { cast, type Kind, matcher, TEXT } from "./kind.ts";
import { literal } from "./quoting.ts";
import { type DecimalMark, FLAG_AFTER, FLAG_BEFORE, FLAGS, withoutFlags } from "./shapes.ts";

/** A currency's code stands apart from its figure, or else INV001 would be an amount. */
const UNIT = /[\p{Sc}%]|^-?([A-Z]{3})(?=\s|[\d,]+\.\d\d$)|(?<=\s)[A-Z]{3}$/u;
const SPACES = " \u00a0\u202f";
/** Decimals with more places than this were written from floating point, if they are short. */
const MAX_EXACT_SCALE = 9;
const DOUBLE_DIGITS = 17;
/** DuckDB cuts a median or a quantile to its column's scale. */
const SPARE_SCALE = 2;

/** The decimal mark, where the values can be read with only one of the two. */
export function markOf(values: string[]): DecimalMark | undefined {
  const marks = marksThatFit(values);
  return marks.length === 1 && !values.every(isAddress) ? marks[0] : undefined;
}

export function numberKind(values: string[], tableMark?: DecimalMark): Kind | undefined {
  if (values.some((value) => /^\+[\d ]{8,}$/.test(value)) || values.every(isAddress)) return TEXT;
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
    return { ...TEXT, doubt, isAmbiguous: true };
  }
  const unit = unitOf(values);
  if (unit === "%" && values.some((value) => /^[^%]*[1-9][^%]*$/.test(value))) {
    return { ...TEXT, doubt: "only some of its figures have a percent sign" };
  }
  const version = versionIn(values);
  if (version) return { ...TEXT, doubt: `${literal(version)} may be a version, not a decimal` };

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

/** Figures of which some have a footnote's mark. */
export function flaggedKind(values: string[], tableMark?: DecimalMark): Kind | undefined {
  const flagged = values.filter((value) => withoutFlags(value) !== value);
  const bare = values.map(withoutFlags);
  // Clauses such as 12(a) are mostly marked. Codes are of one length, and 1001* is not 1001.
  const areCodes = new Set(bare).size < values.length &&
    bare.every((value) => /^\d{4,}$/.test(value) && value.length === bare[0]!.length);
  const areNames = areCodes || flagged.length > values.length / 2;
  const kind = flagged.length > 0 && !areNames ? numberKind(bare, tableMark) : undefined;
  return kind?.pattern === undefined ? undefined : {
    ...kind,
    flagged,
    pattern: `(${FLAG_BEFORE})?(${kind.pattern})(${FLAG_AFTER})?`,
    convert: (text) =>
      kind.convert!(`regexp_replace(trim(${text}), ${literal(FLAGS.source)}, '\\1', 'g')`),
  };
}

function isAddress(value: string): boolean {
  return /^\d{1,3}(\.[0-2]?\d?\d){3}$/.test(value) && value.split(".").every((n) => +n < 256);
}

/** 3.10 beside 3.1 or 3.9: an amount keeps its last zero always, or never. */
function versionIn(values: string[]): string | undefined {
  const isLike = values.every((value) => /^\d\d?\.(\d|[1-9]\d)$/.test(value)) &&
    values.some((value) => /\.\d$/.test(value));
  const ten = isLike ? values.find((value) => /\.[1-9]0$/.test(value)) : undefined;
  const hasKin = (value: string): boolean =>
    value.length < ten!.length && parseInt(value) === parseInt(ten!);
  return ten && values.some(hasKin) ? ten : undefined;
}

/** A leading zero makes a code, not a number. */
function digitsPattern(mark: DecimalMark, places: string, grouped: boolean): string {
  const separator = `[${mark === "." ? "," : "."}'’${SPACES}]`;
  const groups = String.raw`|[1-9]\d{0,2}(${separator}\d{3})+|[1-9]\d?(,\d\d)+,\d{3}`;
  const whole = String.raw`(0|[1-9]\d*${grouped ? groups : ""})`;
  const fraction = String.raw`[${mark}]\d${places}`;
  return places ? `(${whole}(${fraction})?|${fraction})` : whole;
}

/** As a ledger or a spreadsheet shows an amount: (1,200.50), -€3, 12 %, 9.50 CHF or 5-. */
function amountPattern(mark: DecimalMark, places: string, unit = ""): string {
  const sign = unit && `([${SPACES}]?${unit.length > 1 ? unit : `[${unit}]`}[${SPACES}]?)?`;
  const amount = `${sign}${digitsPattern(mark, places, true)}${sign}`;
  return String.raw`[-+−]?${amount}|${sign}[-−]${amount}|${amount}-|${sign}\(${amount}\)`;
}

function unitOf(values: string[]): string | undefined {
  const [match, code] = values.find((value) => UNIT.test(value))?.match(UNIT) ?? [];
  const unit = code ?? match;
  return unit?.length === 3 && !Intl.supportedValuesOf("currency").includes(unit)
    ? undefined
    : unit;
}

function marksThatFit(values: string[]): DecimalMark[] {
  const unit = unitOf(values);
  return ([".", ","] as const).filter((mark) =>
    values.every(matcher(amountPattern(mark, "+", unit)))
  );
}

/** The type to parse as, then the type to compute with: narrow is quick, and wide cannot overflow. */
function exactTypes(whole: number, scale: number): string[] | undefined {
  if (scale === 0) return whole <= 18 ? ["BIGINT"] : whole <= 38 ? ["HUGEINT"] : undefined;
  const places = scale + SPARE_SCALE;
  if (whole + places > 38) return undefined;
  return [`DECIMAL(${whole + places <= 18 ? 18 : 38},${places})`, `DECIMAL(38,${places})`];
}
