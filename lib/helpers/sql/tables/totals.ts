/**
 * Finds the rows that are sums of other rows. A sum can be chance, so one with no label counts only
 * where such sums cover the table, as subtotals do and accidents do not.
 * @module
 */

import { loneTotalsIn } from "./lone_totals.ts";
import {
  type Entry,
  FAIR_DIGITS,
  MAX_SEARCHED_ROWS,
  STRONG_DIGITS,
  type Sum,
  type Sums,
  sumsIn,
  type TotalRows,
} from "./sums.ts";

/** A label never makes a total: it only lets fewer rows, and rougher rounding, prove one. */
export const TOTAL_WORD = String
  .raw`total[est]?\b|totaal|gesamt|summe\b|\bsuma?\b|[合小総总][計计]|итого|всего`;

const MIN_COVER = 0.6;

/** `labels` are the columns of labels. A table that `isPublished` is searched harder. */
export function totalsOf(entries: Entry[], labels: number[], isPublished: boolean): TotalRows {
  let found = totalsAmong(entries, false);
  if (!coversAll(found, entries) && markOrdinary(entries)) found = totalsAmong(entries, false);
  if (entries.length > MAX_SEARCHED_ROWS) return found;
  const rest = (): Entry[] => entries.filter((entry) => !found.totals.has(entry));
  // A table by region and year has a total of the regions for each year.
  for (const label of labels) {
    const series = [...Map.groupBy(rest(), ({ row }) => row.cells[label]).values()];
    if (series.length < 2 || series.length > rest().length / 3) continue;
    const inSeries: Set<Entry>[] = [];
    for (const [n, each] of series.entries()) {
      if (n - inSeries.length > series.length / 2) break;
      const { totals } = totalsAmong(each, true);
      if (totals.size > 0) inSeries.push(totals);
    }
    if (inSeries.length < series.length / 2) continue;
    for (const totals of inSeries) totals.forEach((total) => found.totals.add(total));
  }
  const isLaidOut = isPublished || found.totals.size > 0 || entries.some((it) => it.startsGroup) ||
    found.maybe.some(({ figures, isKeyed }) => figures.length > 1 && !isKeyed);
  const column = isLaidOut ? unevenColumnOf(entries) : undefined;
  if (column !== undefined) {
    // Beside many rates or averages, only one column of counts may add up.
    if (found.totals.size === 0) {
      const narrowed = ({ figures }: Entry): Partial<Entry> => ({ figures: [figures[column]!] });
      const { totals } = inCopies(entries, narrowed, (copies) => totalsAmong(copies, true));
      if (totals.size > 2) found.totals = totals;
    }
    const lone = loneTotalsIn(rest(), column);
    found = { totals: found.totals.union(lone.totals), maybe: [...found.maybe, ...lone.maybe] };
  }
  return { totals: found.totals, maybe: found.maybe.filter((it) => !found.totals.has(it)) };
}

/** Whether the sums together count each of the other rows equally often, as chance sums do not. */
function coversAll({ totals, maybe }: TotalRows, entries: Entry[]): boolean {
  const sums = totals.union(new Set(maybe));
  const add = (some: Entry[]): number =>
    some.reduce((sum, { figures }) => sum + (figures[0] || 0), 0);
  const times = add([...sums]) / add(entries.filter((entry) => !sums.has(entry)));
  return times > 0.5 && Math.abs(times - Math.round(times)) < 1e-9;
}

/**
 * Where rows repeat a few figures, one often equals the sum of others by chance, in every digit.
 * Says whether this is such a table.
 */
function markOrdinary(entries: Entry[]): boolean {
  const sizeOf = ({ figures }: Entry): number =>
    figures.reduce((sum, figure) => sum + (Math.abs(figure) || 0), 0);
  const plain = entries.filter((it) =>
    !it.isLabelled && !it.isOdd && it.weight === 1 && sizeOf(it) > 0
  );
  const groups = [...Map.groupBy(plain, sizeOf).values()].filter(({ length }) => length > 1);
  const repeated = groups.flat().map(sizeOf).sort((a, b) => a - b);
  if (groups.length < 3 || repeated.length < plain.length / 2) return false;
  const limit = 4 * repeated[Math.floor(0.95 * (repeated.length - 1))]!;
  for (const entry of plain) entry.isOrdinary = sizeOf(entry) <= limit;
  return true;
}

/** The column whose largest figure is furthest above its median, as totals make it, if any is far. */
function unevenColumnOf(entries: Entry[]): number | undefined {
  const spreads = entries[0]?.figures.map((_, n) => {
    const sizes = entries.map(({ figures }) => figures[n]!).filter(Number.isFinite).sort((a, b) =>
      a - b
    );
    const median = sizes[sizes.length >> 1]!;
    return sizes.length > entries.length / 2 && sizes[0]! >= 0 && median > 0
      ? sizes.at(-1)! / median
      : 0;
  }) ?? [];
  const most = Math.max(...spreads);
  return most > 1.5 ? spreads.indexOf(most) : undefined;
}

/** What `find` makes of the entries if they are changed. */
function inCopies(
  entries: Entry[],
  change: (entry: Entry) => Partial<Entry>,
  find: (copies: Entry[]) => TotalRows,
): TotalRows {
  const originals = new Map(entries.map((entry) => [{ ...entry, ...change(entry) }, entry]));
  const { totals, maybe } = find([...originals.keys()]);
  const own = (copy: Entry): Entry => originals.get(copy)!;
  return { totals: new Set(totals.values().map(own)), maybe: maybe.map(own) };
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
    const found = inCopies(
      entries,
      () => ({ isLabelled: false }),
      (copies) => totalsAfterParts(copies, needsProof),
    );
    return { totals: found.totals, maybe: [...totals, ...found.maybe] };
  }
  const count = entries.reduce((sum, { weight }) => sum + weight, 0);
  let maybe: Entry[] = [];
  /** Stands unless another way to group the rows needs no rounding. */
  let rounded: TotalRows | undefined;
  // A chance sum of two rows would hide the true total of their group, so larger groups get a turn.
  for (const fewest of new Set([2, 3, Math.max(count - 1, 3)])) {
    const found = sumsIn(entries, fewest);
    const { sums, loose } = found;
    const all = new Set(sums.map(({ entry }) => entry));
    const unlabelled = sums.filter(({ entry }) => !totals.has(entry));
    if (unlabelled.length === 0 && fewest === 2) break;
    if (unlabelled.length === 0 || !all.isSupersetOf(totals)) continue;
    const digits = unlabelled.reduce((sum, { digits }) => sum + digits, 0);
    const [{ entry, parts, columns }] = unlabelled as [Sum];
    const isMoreThanAPair = unlabelled.some(({ entry, parts }) => parts > 2 || entry.isOdd);
    const standsOut = unlabelled.every(({ entry }) => entry.isOdd) &&
      entries.filter((it) => it.isOdd && !all.has(it)).length <= count / 10;
    // In a long column of small figures, many rows equal some run of those before them.
    const areTelling = digits >= 1.5 * unlabelled.length;
    const isPlausible = isMoreThanAPair && (areTelling || standsOut) &&
      (unlabelled.length > 1 || !entry.isKeyed) &&
      (digits >= FAIR_DIGITS ||
        (!needsProof && (standsOut || (unlabelled.length === 1 && digits > 1))));
    // A dated row that equals those before it may be the payment of a balance.
    const mayBePayment = entry.isKeyed && !entry.isOdd && !needsProof;
    const isProved = digits >= STRONG_DIGITS && areTelling &&
      ((parts > 2 && !mayBePayment) || columns > 1 || unlabelled.length > 1);
    if (loose === 0 ? isProved || isPlausible : isProved && loose <= count * (1 - MIN_COVER)) {
      if (sums.every(({ isExact }) => isExact)) return withRoughSums(entries, fewest, found);
      rounded ??= withRoughSums(entries, fewest, found);
    }
    const isWorthAWord = ({ entry, parts, digits, columns }: Sum): boolean =>
      loose === 0 || (parts > 2 && digits >= STRONG_DIGITS && columns > 2 && !entry.isKeyed) ||
      (entry.isOdd && digits >= FAIR_DIGITS && parts > 1 && !entry.isKeyed) ||
      // Rows such as an average or a tax may follow a total.
      (parts > Math.max(loose, 2) && digits > 1 && !entry.isKeyed);
    if (maybe.length === 0) maybe = unlabelled.filter(isWorthAWord).map(({ entry }) => entry);
  }
  return rounded ?? { totals, maybe };
}

/** Where several totals are proved, a rougher match proves another among the rows that they leave. */
function withRoughSums(entries: Entry[], fewest: number, proved: Sums): TotalRows {
  const isWorthIt = proved.sums.length > 1 && proved.loose > 0;
  const { sums } = isWorthIt ? sumsIn(entries, fewest, proved.outside) : proved;
  return { totals: new Set([...proved.sums, ...sums].map(({ entry }) => entry)), maybe: [] };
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
