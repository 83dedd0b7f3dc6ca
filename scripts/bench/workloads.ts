/**
 * What the contestants are asked to do. Each answer is a number that only the work can give.
 * @module
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { countOf, formatCount } from "../../lib/core/text.ts";
import { type SampleCell, samplePdf, sampleWorkbook } from "../../tests/support/documents.ts";
import { type Argv, outputOf } from "../commands.ts";
import { writeFolder, writeLog, writeOrders, writeSales } from "./data.ts";
import { type Dialect, DOUBLE, type Script } from "./model.ts";

export interface Workload {
  title: string;
  inputName: string;
  /** Writes the input, and gives the right answer. */
  prepare(path: string): number;
  script: Script;
  /** The same work on the input at `path`, by ripgrep or DuckDB alone. */
  alone?(path: string): Argv;
}

const SEED = 42;

function onSeed(title: string, expected: number, script: Script): Workload {
  const prepare = (path: string): number => (writeFileSync(path, String(SEED)), expected);
  return { title, inputName: "seed.txt", prepare, script };
}

/** Turns that leave `int(context) + count - 1` in `value`. */
function counting(count: number, text = "context"): string[] {
  return [`value = int(${text})`, ...Array(count - 1).fill("value += 1\nprint(value)")];
}

export function steps(count: number): Workload {
  return onSeed(countOf(count, "step"), SEED + count - 1, {
    root: ({ text }) => counting(count, text),
  });
}

function fanOut(count: number, item: string, call?: string): string[] {
  // Weights make the total depend on the order of the results.
  return [
    `items = [${item} for n in range(${count})]\nresults = ${call}\n` +
    "value = sum(n * int(result) for n, result in enumerate(results, 1))",
  ];
}

function weightedSum(count: number, result: (n: number) => number): number {
  return Array.from({ length: count }, (_, n) => (n + 1) * result(n)).reduce((sum, term) =>
    sum + term
  );
}

export function plainCalls(count: number, latencyMs?: number): Workload {
  return onSeed(countOf(count, "plain call"), weightedSum(count, (n) => 2 * n), {
    root: ({ ask }) => fanOut(count, `f'${DOUBLE}{n}'`, ask),
    latencyMs,
    needs: "ask",
  });
}

export function children(count: number, { turns = 1, latencyMs = 0 } = {}): Workload {
  const title = countOf(count, "child agent") + (turns > 1 ? ` of ${turns} turns` : "");
  return onSeed(title, weightedSum(count, (n) => n + turns - 1), {
    root: ({ query }) => fanOut(count, "str(n)", query),
    child: counting(turns),
    latencyMs,
    needs: "query",
  });
}

function sizeOf(megabytes: number): string {
  return megabytes < 1000 ? `${megabytes} MB` : `${megabytes / 1000} GB`;
}

function duckdb(query: string): Argv {
  return [Deno.execPath(), "run", "-A", import.meta.resolve("./duckdb.ts"), query];
}

/** Python for an iterator over the lines of the input. */
function linesOf({ opensFiles, text = "context" }: Dialect): string {
  return opensFiles ? `open(${text})` : `iter(${text}.splitlines())`;
}

/** `inPython` keeps fast-rlm from using `search`, so that the text has to be loaded. */
export function countWord(megabytes: number, { inPython = false } = {}): Workload {
  return {
    title: `Count a word in ${sizeOf(megabytes)}${inPython ? ", in Python" : ""}`,
    inputName: "requests.log",
    prepare: (path) => writeLog(path, megabytes, "note="),
    script: {
      root: ({ hasEngines, text = "context" }) => [
        hasEngines && !inPython
          ? "value = search('note=', case=True, limit=0).total"
          : `value = ${text}.count('note=')`,
      ],
    },
  };
}

export function totalField(megabytes: number): Workload {
  return {
    title: `Total a field of ${sizeOf(megabytes)} of JSONL`,
    inputName: "orders.jsonl",
    prepare: (path) => writeOrders(path, megabytes),
    script: {
      root: ({ hasEngines, records = "context" }) => [
        hasEngines
          ? `value = sql("SELECT sum(amount) AS n FROM 'orders.jsonl'")[0]['n']`
          : `value = sum(order['amount'] for order in ${records})`,
      ],
    },
  };
}

const SLOW_CHECKOUT = String.raw`/checkout .*duration_ms=\d{4,}`;

export function searchLog(megabytes: number): Workload {
  const inPython = (dialect: Dialect): string =>
    `import re\nhits = list(filter(re.compile(r'${SLOW_CHECKOUT}').search, ${
      linesOf(dialect)
    }))\n` +
    "print(hits[:50])\nvalue = len(hits)";
  const withEngine = `hits = search(r'${SLOW_CHECKOUT}')\nprint(hits)\nvalue = hits.total`;
  return {
    title: `Count and show matches in a ${sizeOf(megabytes)} log`,
    inputName: "requests.log",
    prepare: (path) => writeLog(path, megabytes, SLOW_CHECKOUT),
    script: {
      root: (dialect) => [dialect.hasEngines ? withEngine : inPython(dialect)],
      streams: true,
      needs: megabytes > 1000 ? "opensFiles" : undefined,
    },
    alone: (path) => [rgPath, "--no-mmap", "--count", "--ignore-case", SLOW_CHECKOUT, path],
  };
}

function medians(table: string): string {
  return "SELECT sum(2 * m)::BIGINT AS n FROM " +
    `(SELECT median(cents) AS m FROM '${table}' WHERE status = 'returned' GROUP BY region)`;
}

export function groupSales(megabytes: number): Workload {
  const inPython = (dialect: Dialect): string =>
    `import collections, csv, statistics
groups = collections.defaultdict(list)
for row in csv.reader(${linesOf(dialect)}):
    if row[3] == 'returned':
        groups[row[2]].append(int(row[4]))
value = round(sum(2 * statistics.median(cents) for cents in groups.values()))`;
  const withEngine = `value = sql("${medians("sales.csv")}")[0]['n']`;
  return {
    title: `Filter, group and median over ${sizeOf(megabytes)} of CSV`,
    inputName: "sales.csv",
    prepare: (path) => writeSales(path, megabytes),
    script: {
      root: (dialect) => [dialect.hasEngines ? withEngine : inPython(dialect)],
      streams: true,
      needs: megabytes > 1000 ? "opensFiles" : undefined,
    },
    alone: (path) => duckdb(medians(path)),
  };
}

/** `groupSales` on a file with a title and a total. The note on the total costs the model a turn. */
export function groupDressedSales(megabytes: number): Workload {
  return {
    title: `The same ${sizeOf(megabytes)} of CSV, with a title and a total`,
    inputName: "sales.csv",
    prepare: (path) => writeSales(path, megabytes, true),
    script: { root: () => [`value = sql("${medians("sales.csv")}")[0]['n']`, "pass"] },
  };
}

/** The rows of so many megabytes of CSV. */
export function groupParquet(megabytes: number): Workload {
  return {
    title: `The rows of ${sizeOf(megabytes)} of CSV, as Parquet`,
    inputName: "sales.parquet",
    prepare(path) {
      const part = `${path}.csv`;
      const expected = writeSales(part, megabytes / 100);
      outputOf(duckdb(`COPY (SELECT s.* FROM '${part}' s, range(100)) TO '${path}'`));
      return expected;
    },
    script: { root: () => [`value = sql("${medians("sales.parquet")}")[0]['n']`] },
    alone: (path) => duckdb(medians(path)),
  };
}

export function smallFiles(count: number): Workload {
  return {
    title: `Search ${countOf(count, "small file")}`,
    inputName: "notes",
    prepare: (path) => writeFolder(path, count),
    script: { root: () => ["value = search('overdue').total"] },
    alone: (path) => ["sh", "-c", '"$0" --ignore-case overdue "$1" | wc -l', rgPath, path],
  };
}

export function handOver(megabytes: number): Workload {
  const length = megabytes * 1e6;
  return onSeed(`Hand a child ${formatCount(megabytes)} MB`, length, {
    root: () => [`value = await llm_query('a line of text, 20.\\n' * ${length / 20})`],
    child: ["value = len(context)"],
  });
}

/** A document in a folder, where it is converted on first use, and `readers` children that read it. */
function document(
  { title, name, make, invoices }: {
    title: string;
    name: string;
    make(): Uint8Array;
    invoices: number;
  },
  readers: number,
): Workload {
  return {
    title: `${title}, read by ${countOf(readers, "child agent")}`,
    inputName: "documents",
    prepare(path) {
      mkdirSync(path);
      writeFileSync(join(path, name), make());
      return weightedSum(readers, () => invoices);
    },
    script: {
      root: ({ query }) => fanOut(readers, "context", query),
      child: [`value = context['${name}'].count('invoice')`],
    },
  };
}

export function pdf(pages: number, readers: number): Workload {
  const page = (_: unknown, n: number): string =>
    `The invoice ${n} is due.\n${"Terms apply to it as agreed.\n".repeat(40)}`;
  const make = (): Uint8Array => samplePdf(Array.from({ length: pages }, page));
  return document({
    title: `PDF of ${countOf(pages, "page")}`,
    name: "invoices.pdf",
    make,
    invoices: pages,
  }, readers);
}

export function workbook(rows: number, readers: number): Workload {
  const row = (
    _: unknown,
    n: number,
  ): SampleCell[] => [n, `invoice ${n}`, new Date(Date.UTC(2026, 0, n % 365)), n / 4];
  const make = (): Uint8Array => sampleWorkbook({ Sales: Array.from({ length: rows }, row) });
  return document({
    title: `Workbook of ${countOf(rows, "row")}`,
    name: "sales.xlsx",
    make,
    invoices: rows,
  }, readers);
}
