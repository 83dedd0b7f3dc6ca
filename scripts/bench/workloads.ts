/**
 * What the contestants are asked to do. Each answer is a number that only the work can give.
 * @module
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { countOf, formatCount } from "../../lib/core/text.ts";
import { type SampleCell, samplePdf, sampleWorkbook } from "../../lib/samples/documents.ts";
import { writeFolder, writeLog, writeOrders } from "./data.ts";
import { DOUBLE, type Script } from "./model.ts";

export interface Workload {
  title: string;
  inputName: string;
  /** Writes the input, and gives the right answer. */
  prepare(path: string): number;
  script: Script;
  /** The same work on the input at `path`, for a Python with no `context`. */
  native?(path: string): string;
}

const SEED = 42;

function onSeed(title: string, expected: number, script: Script): Workload {
  const prepare = (path: string): number => (writeFileSync(path, String(SEED)), expected);
  return { title, inputName: "seed.txt", prepare, script };
}

/** Turns that leave `int(context) + count - 1` in `value`. */
function counting(count: number): string[] {
  return ["value = int(context)", ...Array(count - 1).fill("value += 1\nprint(value)")];
}

export function steps(count: number): Workload {
  return onSeed(countOf(count, "step"), SEED + count - 1, { root: () => counting(count) });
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
  });
}

export function children(count: number, { turns = 1, latencyMs = 0 } = {}): Workload {
  const title = countOf(count, "child agent") + (turns > 1 ? ` of ${turns} turns` : "");
  return onSeed(title, weightedSum(count, (n) => n + turns - 1), {
    root: ({ query }) => fanOut(count, "str(n)", query),
    child: counting(turns),
    latencyMs,
  });
}

export function search(megabytes: number): Workload {
  return {
    title: `Search ${formatCount(megabytes)} MB of text`,
    inputName: "requests.log",
    prepare: (path) => writeLog(path, megabytes),
    script: { root: () => ["value = context.count('note=')"] },
  };
}

export function totalField(megabytes: number): Workload {
  return {
    title: `Total a field of ${formatCount(megabytes)} MB of JSONL`,
    inputName: "orders.jsonl",
    prepare: (path) => writeOrders(path, megabytes),
    script: { root: () => ["value = sum(order['amount'] for order in context)"] },
  };
}

export function streamedLog(gigabytes: number): Workload {
  const native = (path: string): string =>
    `value = sum('note=' in line for line in open('${path}'))`;
  return {
    title: `Stream a ${gigabytes} GB log`,
    inputName: "requests.log",
    prepare: (path) => writeLog(path, gigabytes * 1024),
    script: { root: () => [native("/input/requests.log")] },
    native,
  };
}

export function smallFiles(count: number): Workload {
  const native = (path: string): string =>
    "from pathlib import Path\n" +
    `value = sum(len(path.read_text()) for path in Path('${path}').rglob('*.txt'))`;
  return {
    title: `Read ${countOf(count, "small file")}`,
    inputName: "notes",
    prepare: (path) => writeFolder(path, count),
    script: { root: () => [native("/input")] },
    native,
  };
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
