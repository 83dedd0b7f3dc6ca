/**
 * Finds the rows that are sums of other rows. A sum can be chance, so one with no label counts only
 * where such sums cover the table, as subtotals do and accidents do not.
 * @module
 */

import type { Row } from "./rows.ts";

/** A row that may be a record, or in a long table a stretch of rows that surely are. */
export interface Entry {
  row: Row;
  /** How many rows it stands for. */
  weight: number;
  /** One for each column of amounts. NaN where it has none. */
  figures: number[];
  /** It has a word such as "total". */
  isLabelled: boolean;
  /** It lacks a cell that records have, or has words where they have a date or a number. */
  isOdd: boolean;
  /** It has a date or a serial number, as a record does. */
  isKeyed: boolean;
  /** It follows a blank row or a heading. */
  startsGroup: boolean;
}

export interface TotalRows {
  totals: Set<Entry>;
  /** They add up, but that may be chance. */
  maybe: Entry[];
}

/** A label never makes a total: it only lets fewer rows, and rougher rounding, prove one. */
export const TOTAL_WORD = String
  .raw`total[est]?\b|totaal|gesamt|summe\b|\bsuma?\b|[合小総总][計计]|итого|всего`;

/** Up to this many rows, totals are also looked for above their parts, and among interleaved rows. */
const MAX_SEARCHED_ROWS = 3000;
const MAX_GROUP = 200;
/** A match in so many digits is hardly chance. */
const STRONG_DIGITS = 6;
/** Round or small figures, such as 10, 20, 30 and 60, match in fewer. */
const FAIR_DIGITS = 3;
const MIN_COVER = 0.6;

interface Sum {
  entry: Entry;
  /** How many records it adds up. */
  parts: number;
  digits: number;
  columns: number;
  /** How many columns do not add up. */
  missed: number;
  isExact: boolean;
  /** Its parts start where a group does. */
  isBoundary: boolean;
}

/** `keys` are the columns of labels. */
export function totalsOf(entries: Entry[], keys: number[]): TotalRows {
  const found = totalsAmong(entries, false);
  if (entries.length > MAX_SEARCHED_ROWS) return found;
  // A table by region and year has a total of the regions for each year.
  for (const key of keys) {
    const rest = entries.filter((entry) => !found.totals.has(entry));
    const series = [...Map.groupBy(rest, ({ row }) => row.cells[key]).values()];
    if (series.length < 2 || series.length > rest.length / 3) continue;
    const inSeries = series.map((each) => totalsAmong(each, true).totals).filter((it) => it.size);
    if (inSeries.length < series.length / 2) continue;
    for (const totals of inSeries) totals.forEach((total) => found.totals.add(total));
  }
  return { totals: found.totals, maybe: found.maybe.filter((it) => !found.totals.has(it)) };
}

function totalsAmong(entries: Entry[], needsProof: boolean): TotalRows {
  const below = totalsAfterParts(entries, needsProof);
  const rest = entries.filter((entry) => !below.totals.has(entry));
  // A grand total may close a table whose subtotals stand above their parts.
  const closing = rest.at(-1)?.isLabelled ? rest.splice(-1) : [];
  const above = totalsAfterParts([...rest.reverse(), ...closing], true);
  // Three rows in falling order, such as 30, 20 and 10, are too common to remark on.
  const maybe = [...below.maybe, ...rest.length > 3 ? above.maybe : []];
  return { totals: below.totals.union(above.totals), maybe };
}

function totalsAfterParts(entries: Entry[], needsProof: boolean): TotalRows {
  const labelled = entries.some(({ isLabelled }) => isLabelled)
    ? sumsIn(entries, Infinity)
    : { sums: [], loose: 0 };
  const totals = new Set(labelled.sums.map(({ entry }) => entry));
  // Where as many rows have the word and are no sums, a weak match is likely chance.
  const isCommon = entries.filter(({ isLabelled }) => isLabelled).length >= 2 * totals.size;
  const isWordProved = labelled.sums.some((sum) =>
    provesLabel(sum, labelled.loose) && (!isCommon || sum.digits >= FAIR_DIGITS)
  );
  if (totals.size > 0 && !isWordProved) {
    const originals = new Map(entries.map((entry) => [{ ...entry, isLabelled: false }, entry]));
    const found = totalsAfterParts([...originals.keys()], needsProof);
    const own = (copy: Entry): Entry => originals.get(copy)!;
    return {
      totals: new Set(found.totals.values().map(own)),
      maybe: [...totals, ...found.maybe.map(own)],
    };
  }
  const count = entries.reduce((sum, { weight }) => sum + weight, 0);
  let maybe: Entry[] = [];
  /** Stands unless another way to group the rows needs no rounding. */
  let rounded: Set<Entry> | undefined;
  // A chance sum of two rows would hide the true total of their group, so larger groups get a turn.
  for (const fewest of new Set([2, 3, Math.max(count - 1, 3)])) {
    const { sums, loose } = sumsIn(entries, fewest);
    const all = new Set(sums.map(({ entry }) => entry));
    const unlabelled = sums.filter(({ entry }) => !totals.has(entry));
    if (unlabelled.length === 0 && fewest === 2) break;
    if (unlabelled.length === 0 || !all.isSupersetOf(totals)) continue;
    const digits = unlabelled.reduce((sum, { digits }) => sum + digits, 0);
    const [{ entry, parts, columns }] = unlabelled as [Sum];
    const isMoreThanAPair = unlabelled.some(({ entry, parts }) => parts > 2 || entry.isOdd);
    const standsOut = unlabelled.every(({ entry }) => entry.isOdd) &&
      entries.filter((it) => it.isOdd && !all.has(it)).length <= count / 10;
    const isPlausible = isMoreThanAPair && (unlabelled.length > 1 || !entry.isKeyed) &&
      (digits >= FAIR_DIGITS ||
        (!needsProof && (standsOut || (unlabelled.length === 1 && digits > 1))));
    // A dated row that equals those before it may be the payment of a balance.
    const mayBePayment = entry.isKeyed && !entry.isOdd && !needsProof;
    const isProved = digits >= STRONG_DIGITS &&
      ((parts > 2 && !mayBePayment) || columns > 1 || unlabelled.length > 1);
    if (loose === 0 ? isProved || isPlausible : isProved && loose <= count * (1 - MIN_COVER)) {
      if (sums.every(({ isExact }) => isExact)) return { totals: all, maybe: [] };
      rounded ??= all;
    }
    const isWorthAWord = ({ entry, parts, digits, columns }: Sum): boolean =>
      loose === 0 || (parts > 2 && digits >= STRONG_DIGITS && columns > 2 && !entry.isKeyed) ||
      (entry.isOdd && digits >= FAIR_DIGITS && parts > 1 && !entry.isKeyed) ||
      // Rows such as an average or a tax may follow a total.
      (parts > Math.max(loose, 2) && digits > 1 && !entry.isKeyed);
    if (maybe.length === 0) maybe = unlabelled.filter(isWorthAWord).map(({ entry }) => entry);
  }
  return rounded ? { totals: rounded, maybe: [] } : { totals, maybe };
}

/**
 * Whether a sum shows that "total" means one in this table, and is no name such as "Colgate Total".
 * `loose` counts the records that are under no total.
 */
function provesLabel(sum: Sum, loose: number): boolean {
  const { entry: { isKeyed, isOdd }, parts, digits, missed, isExact, isBoundary } = sum;
  if (parts === 1) return loose === 0 && missed === 0 && (isOdd || !isKeyed);
  if (digits >= STRONG_DIGITS || (loose === 0 && digits >= FAIR_DIGITS)) return true;
  if (isKeyed) return loose === 0 && missed === 0 && isExact;
  if (loose === 0) return missed === 0 || parts > 2;
  return isExact && (digits >= FAIR_DIGITS || (isBoundary && missed === 0 && parts >= loose));
}

/** A record, or a total with all its parts. The rest of its fields count the records before it. */
interface Node {
  isTotal: boolean;
  startsGroup: boolean;
  count: number;
  sums: number[];
  /** For each column, how many of its figures are not 0. */
  terms: number[];
}

/**
 * Each row that is the sum of the nodes just before it takes their place. With no label, it needs
 * `fewest` parts. `loose` counts the records that end up under no total.
 */
function sumsIn(entries: Entry[], fewest: number): { sums: Sum[]; loose: number } {
  const sums: Sum[] = [];
  const nodes: Node[] = [];
  const zeros = entries[0]?.figures.map(() => 0) ?? [];
  let now = { count: 0, sums: zeros, terms: zeros };
  /** The index of the first node after the latest total. */
  let group = 0;
  for (const entry of entries) {
    let best: Sum & { start: number } | undefined;
    const consider = (start: number, isBoundary: boolean): void => {
      const sum = sumOf(entry, nodes[start]!, now, isBoundary);
      const isEnough = sum && (entry.isLabelled || sum.parts >= fewest) &&
        (entry.isLabelled || start < nodes.length - 1);
      if (isEnough && sum.digits > (best?.digits ?? 0)) best = { ...sum, start };
    };
    if (entry.weight === 1 && nodes.length > 0 && (entry.isLabelled || fewest < Infinity)) {
      if (group < nodes.length) consider(group, true);
      if (group > 0) consider(0, true);
      const isSearched = entry.isLabelled || entry.isOdd || entries.length <= MAX_SEARCHED_ROWS;
      const first = isSearched ? Math.max(nodes.length - MAX_GROUP, 1) : nodes.length;
      for (let start = nodes.length - 1; start >= first; start--) {
        if (isPast(entry, nodes[start]!, now)) break;
        consider(start, nodes[start]!.startsGroup);
      }
    }
    if (best) {
      sums.push(best);
      nodes.length = group = best.start + 1;
      nodes[best.start]!.isTotal = true;
      continue;
    }
    nodes.push({ ...now, isTotal: false, startsGroup: entry.startsGroup });
    now = {
      count: now.count + entry.weight,
      sums: now.sums.map((sum, n) => sum + (entry.figures[n] || 0)),
      terms: now.terms.map((terms, n) => terms + (entry.figures[n] ? entry.weight : 0)),
    };
  }
  const weightOf = (node: Node, n: number): number => (nodes[n + 1] ?? now).count - node.count;
  const loose = nodes.reduce((sum, node, n) => sum + (node.isTotal ? 0 : weightOf(node, n)), 0);
  return { sums, loose };
}

type Running = Pick<Node, "count" | "sums" | "terms">;

/** Most columns already add up to far more than the row has, so a longer group is no use. */
function isPast({ figures }: Entry, from: Running, to: Running): boolean {
  let past = 0;
  for (let n = 0; n < figures.length; n++) {
    if (!(Math.abs(to.sums[n]! - from.sums[n]!) <= 2 * Math.abs(figures[n]!))) past++;
  }
  return past === figures.length;
}

/** Rates and prices do not add up, so only some of the columns need to. */
function sumOf(entry: Entry, from: Running, to: Running, isBoundary: boolean): Sum | undefined {
  const parts = to.count - from.count;
  let [columns, missed, digits, isExact] = [0, 0, 0, true];
  for (let n = 0; n < entry.figures.length; n++) {
    const [figure, sum] = [entry.figures[n]!, to.sums[n]! - from.sums[n]!];
    const terms = to.terms[n]! - from.terms[n]!;
    if (Number.isNaN(figure) || (figure === 0 && terms === 0)) continue;
    const matched = digitsMatched(figure, sum, terms, entry.isLabelled);
    if (matched > 0 && !isEqual(figure, sum)) isExact = false;
    if (matched === 0) missed++;
    else if (entry.isLabelled || terms > 1) [columns, digits] = [columns + 1, digits + matched];
  }
  if (columns === 0) return undefined;
  const isMuch = 2 * columns >= missed;
  const isStrong = isMuch && columns > 1 && digits >= STRONG_DIGITS;
  const isEnough = entry.isLabelled ? isMuch || (digits >= 3 * columns && parts > 1) : isStrong ||
    (isBoundary && (missed === 0 || (isMuch && (entry.isOdd || digits >= FAIR_DIGITS))));
  return isEnough ? { entry, parts, digits, columns, missed, isExact, isBoundary } : undefined;
}

function isEqual(figure: number, sum: number): boolean {
  return Math.abs(figure - sum) < 1e-7 + Math.abs(figure) * 1e-11;
}

/** In how many digits a figure agrees with a sum of rounded terms. 0 if it does not. */
function digitsMatched(figure: number, sum: number, terms: number, isLabelled: boolean): number {
  const [size, error] = [Math.abs(figure), Math.abs(figure - sum)];
  if (error > 0.02 * size + 1e-7) return 0;
  const [whole = "", places = ""] = String(size).split(".");
  if (isEqual(figure, sum)) return (whole + places).replace(/^0+|0+$/g, "").length || 0.5;
  const rounding = 10 ** -places.length * (0.5 + Math.sqrt(terms));
  const isNear = isLabelled || (error <= 0.01 * size && (error <= rounding || error < 1e-5 * size));
  return isNear && terms > 1 ? Math.log10(size / error / 2) : 0;
}
