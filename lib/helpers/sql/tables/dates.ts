/**
 * Dates and times as people write them.
 * @module
 */

import { cast, type Kind, matcher, TEXT } from "./kind.ts";
import { literal } from "./quoting.ts";
import { MONTH } from "./shapes.ts";

export type DateOrder = "day" | "month";

const TIME = String.raw`\d\d?:\d\d(:\d\d(\.\d{1,6})?)?( [AP]M)?`;
const ISO_DAY = String.raw`\d{4}-\d\d-\d\d`;
const ISO_TIME = String.raw`[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?`;
const TIME_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"];
const EITHER_ORDER = String.raw`\d\d?[-/.]\d\d?[-/.]\d{4}`;
const CONVERT_IT = "convert it with strptime(column, format)";

/** Which comes first, where the values can be read only one way. */
export function orderOf(values: string[]): DateOrder | undefined {
  const dates = values.filter(matcher(`${EITHER_ORDER}( .*)?`));
  const orders = ordersThatFit(dates);
  return dates.length > 0 && orders.length === 1 ? orders[0] : undefined;
}

/** `tableOrder` settles what the values leave open. */
export function dateKind(values: string[], tableOrder?: DateOrder): Kind | undefined {
  const all = (pattern: string): boolean => values.every(matcher(pattern));
  for (
    const kind of [
      cast("DATE", ISO_DAY),
      cast("TIMESTAMP", `${ISO_DAY}(${ISO_TIME})?`),
      cast("TIMESTAMPTZ", String.raw`${ISO_DAY}${ISO_TIME}(Z|[-+]\d\d(:?\d\d)?)`),
    ]
  ) if (all(kind.pattern!)) return kind;
  if (all(TIME)) return timeKind(values);

  const hasTime = values.some((value) => value.includes(":"));
  const time = hasTime ? `( ${TIME})?` : "";
  // A sheet's true dates come in ISO form, among any that were typed as text.
  const written = (day: string, formats: string[]): Kind | undefined => {
    const pattern = `(${day}|${ISO_DAY})${time}`;
    return all(pattern) ? parsedDate(pattern, formats, hasTime) : undefined;
  };
  const plain = written(String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?`, []) ??
    written(String.raw`\d\d?[- ]${MONTH}[- ]\d{4}`, ["%d %b %Y", "%d %B %Y"]) ??
    written(String.raw`${MONTH} \d\d?,? \d{4}`, ["%b %d %Y", "%B %d %Y"]);
  if (plain) return plain;

  if (all(String.raw`(\d\d?[-/](\d\d?|${MONTH})[-/]|\d\d\.\d\d\.)\d\d${time}`)) {
    const doubt = `in ${literal(values[0]!)} the year has two digits; ${CONVERT_IT}`;
    return { ...TEXT, doubt, isAmbiguous: true };
  }
  if (!written(EITHER_ORDER, [])) return undefined;
  const dates = values.filter((value) => !/^\d{4}/.test(value));
  const orders = ordersThatFit(dates);
  const order = orders.length === 2 ? tableOrder : orders[0];
  if (order) return written(EITHER_ORDER, [order === "month" ? "%m %d %Y" : "%d %m %Y"]);
  if (orders.length === 0) {
    return { ...TEXT, doubt: "some of its dates have the day first, and some the month" };
  }
  const doubt = `${literal(dates[0]!)} could have the day or the month first; ${CONVERT_IT}, ` +
    "and say which you chose";
  return { ...TEXT, doubt, isAmbiguous: true };
}

function ordersThatFit(dates: string[]): DateOrder[] {
  const isMonthAt = (place: number): boolean =>
    dates.every((date) => Number(date.split(/\D/)[place]) <= 12);
  // Nobody writes the month first with dots.
  const mayBeMonthFirst = isMonthAt(0) && !dates.some((date) => /^\d+\./.test(date));
  return [...isMonthAt(1) ? ["day" as const] : [], ...mayBeMonthFirst ? ["month" as const] : []];
}

function timeKind(values: string[]): Kind {
  const long = values.find((value) => parseInt(value) > 23);
  if (long) {
    const doubt = `${literal(long)} is no time of day; if it is hours, cast it to INTERVAL`;
    return { ...TEXT, doubt };
  }
  const formats = TIME_FORMATS.map(literal);
  return {
    type: "TIME",
    pattern: TIME,
    convert: (text) => `try_strptime(${text}, [${formats}])::TIME`,
  };
}

/** `days` are formats with a space between the parts. */
function parsedDate(pattern: string, days: string[], hasTime: boolean): Kind {
  const type = hasTime ? "TIMESTAMP" : "DATE";
  const times = ["", ...hasTime ? TIME_FORMATS.map((time) => ` ${time}`) : []];
  const formats = [...days, "%Y %m %d"].flatMap((day) => times.map((time) => day + time));
  const spaced = (text: string): string =>
    String.raw`regexp_replace(trim(${text}), '^(\w+)\W+(\w+)\W+', '\1 \2 ')`;
  const convert = (text: string): string =>
    `try_strptime(${spaced(text)}, [${formats.map(literal)}])::${type}`;
  return { type, pattern, convert };
}
