// A random clean table, dressed as people do, must give the clean table's rows.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { sampleWorkbook } from "../support/documents.ts";
import { enginesOn } from "./support.ts";

const SEED = Number(Deno.env.get("TABLES_SEED") ?? 1);
const RUNS = Number(Deno.env.get("TABLES_RUNS") ?? 25);
/** Enough to pass the size from which only a file's ends are read. */
const LARGE_ROWS = 24_000;
const REGIONS = ["North", "South", "East", "West"];
const HEADER = ["region", "customer", "day", "amount", "units"];

const record = fc.record({
  customer: fc.constantFrom("Ann Lee", "Bo, Park", 'Cy "D" Dunn', "Émile; Roy", "Flo Ray"),
  month: fc.integer({ min: 1, max: 12 }),
  date: fc.integer({ min: 1, max: 28 }),
  cents: fc.integer({ min: -5_000, max: 500_000 }),
  units: fc.integer({ min: 1, max: 40 }),
});
const dress = fc.record({
  groups: fc.array(fc.array(record, { minLength: 3, maxLength: 8 }), {
    minLength: 1,
    maxLength: 4,
  }),
  titles: fc.subarray([["Sales report"], ["Account:", "4711"], ["Printed", "2026-07-01"]]),
  gapAfterTitles: fc.boolean(),
  hasUnitsRow: fc.boolean(),
  totalLabel: fc.constantFrom("Total", "Total sales", "Gesamtsumme", "Yhteensä", ""),
  hasTotal: fc.boolean(),
  between: fc.constantFrom("nothing", "nothing", "blank", "subtotal", "header", "heading"),
  footnotes: fc.subarray([[], ["(a) Provisional."], ["Source: the ledger, as of July"]]),
  locale: fc.constantFrom("plain", "us", "german"),
  isPadded: fc.boolean(),
  lineEnd: fc.constantFrom("\n", "\r\n"),
});

/** The groups of records. One date in each is past the 12th, or no reader could know their order. */
function groupsOf({ groups }, count) {
  return groups.map((group, n) =>
    Array.from({ length: count ? count / groups.length : group.length }, (_, k) => {
      const { customer, month, date, cents, units } = group[k % group.length];
      const day = new Date(Date.UTC(2026, month - 1, k === 0 ? 25 : date));
      return { region: REGIONS[n], customer, day, cents: cents + k % 97, units };
    })
  );
}

function sumOf(records, field) {
  return records.reduce((sum, record) => sum + record[field], 0);
}

function rowsOf(groups, style) {
  const total = (
    records,
  ) => [style.totalLabel, "", "", { cents: sumOf(records, "cents") }, sumOf(records, "units")];
  const head = [HEADER, ...style.hasUnitsRow ? [["", "", "", "EUR", "pcs"]] : []];
  return [
    ...style.titles,
    ...style.titles.length > 0 && style.gapAfterTitles ? [[]] : [],
    ...head,
    ...groups.flatMap((group, n) => [
      ...{
        blank: n > 0 && [[]],
        header: n > 0 && head,
        heading: [[`Branch ${REGIONS[n]}`]],
      }[style.between] || [],
      ...group.map((
        { region, customer, day, cents, units },
      ) => [region, customer, day, { cents }, units]),
      ...style.between === "subtotal" ? [total(group)] : [],
    ]),
    ...style.hasTotal && !(style.between === "subtotal" && groups.length === 1)
      ? [total(groups.flat())]
      : [],
    ...style.footnotes,
  ];
}

function csvOf(rows, { locale, isPadded, lineEnd }) {
  const delimiter = locale === "german" ? ";" : ",";
  function write(cell) {
    if (cell instanceof Date) {
      const form = { plain: "$1-$2-$3", us: "$2/$3/$1", german: "$3.$2.$1" }[locale];
      return cell.toISOString().replace(/(....)-(..)-(..).*/, form);
    }
    if (typeof cell !== "object") return String(cell);
    const plain = (cell.cents / 100).toFixed(2);
    const grouped = plain.replace(/\B(?=(\d{3})+\.)/g, ",");
    return {
      plain,
      us: grouped,
      german: grouped.replace(/[.,]/g, (it) => it === "." ? "," : "."),
    }[locale];
  }
  const quote = (text) =>
    /"/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
  return rows.map((row) =>
    (isPadded ? HEADER.map((_, n) => row[n] ?? "") : row).map(write).map(quote).join(delimiter) +
    lineEnd
  ).join("");
}

function workbookOf(rows) {
  const write = (cell) => cell === "" ? null : cell.cents === undefined ? cell : cell.cents / 100;
  return sampleWorkbook({ Sales: rows.map((row) => row.map(write)) });
}

function expected(groups) {
  return groups.map((group) => ({
    region: group[0].region,
    count: group.length,
    cents: sumOf(group, "cents"),
    units: sumOf(group, "units"),
    last: new Date(Math.max(...group.map(({ day }) => day))).toISOString().slice(0, 10),
    customers: [...new Set(group.map(({ customer }) => customer))].sort(),
  })).sort((a, b) => a.region < b.region ? -1 : 1);
}

Deno.test("a dressed table gives the clean table's result, small or large, as CSV or XLSX", async () => {
  const styles = await fc.sample(dress, { seed: SEED, numRuns: RUNS, unbiased: true });
  const cases = styles.flatMap((style, n) => {
    const large = n % 8 === 0 ? [`${n}-large.csv`] : [];
    const names = [`${n}.csv`, `${n}.xlsx`, ...large, ...n === 0 ? ["large.xlsx"] : []];
    return names.map((name) => ({
      name,
      style,
      groups: groupsOf(style, name.includes("large") && LARGE_ROWS),
    }));
  });
  await using engines = await enginesOn(Object.fromEntries(cases.map(({ name, style, groups }) => {
    const rows = rowsOf(groups, style);
    return [name, name.endsWith("csv") ? csvOf(rows, style) : workbookOf(rows)];
  })));
  const failures = [];
  for (const { name, style, groups } of cases) {
    const table = `'${name}' t(region, customer, day, amount, units)`;
    try {
      // This query reads no column, so no value can warn it of a row that is no record.
      assert.deepEqual(await engines.rows(`SELECT count(*) n FROM ${table}`), [{
        n: groups.flat().length,
      }]);
      const { value, notes } = await engines.query(
        `SELECT region, count(*) count, sum(amount * 100) cents, sum(units) units, max(day) "last",
        list_sort(list(DISTINCT customer)) customers FROM ${table} GROUP BY ALL ORDER BY ALL`,
      );
      assert.deepEqual(value, expected(groups));
      if (style.hasTotal || style.between === "subtotal") {
        assert.match(notes.join(), /set aside [\d,]+ total/);
      }
    } catch (error) {
      failures.push(
        `${name} ${
          JSON.stringify({
            ...style,
            groups: groups.map(({ length }) => length),
          })
        }: ${error.message}`,
      );
    }
  }
  assert.equal(failures.length, 0, failures.join("\n"));
});
