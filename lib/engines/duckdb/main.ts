/**
 * The SQL process. It answers one order at a time, and ends when its stdin closes or it passes the
 * memory limit, which DuckDB alone does not keep to for long strings and lists.
 * @module
 */

import process from "node:process";
import { DuckDBInstance } from "@duckdb/node-api";
import { messageOf } from "../../core/errors.ts";
import { byLine } from "../../os/lines.ts";
import { inspect } from "./guard.ts";
import type { Order, Report } from "./protocol.ts";
import { NO_EXTENSIONS, type Rows, runQuery } from "./query.ts";

const MEMORY_CHECK_MS = 10;
/** What the process needs before it has read anything. */
const OWN_MB = 150;

const options = { ...NO_EXTENSIONS, enable_external_access: "false", threads: "1" };
const parser = DuckDBInstance.create(":memory:", options).then((instance) => instance.connect());

/** An ordinary exit would wait for DuckDB's threads. */
function die(): void {
  Deno.kill(Deno.pid, "SIGKILL");
}

function report(report: Report, result = ""): void {
  process.stdout.write(`${JSON.stringify(report)}\n${result}\n`);
}

async function answer(order: Order): Promise<Rows> {
  const reading = await inspect(await parser, order.query);
  if (!("tables" in order)) {
    const names = new Set([...reading.tables, ...reading.files]);
    return { rows: [...names].map((name) => JSON.stringify(name)), notes: [] };
  }
  const watch = setInterval(() => {
    if (Deno.memoryUsage().rss < (order.maxMemoryMb + OWN_MB) * 2 ** 20) return;
    const error = `The query needs more than ${order.maxMemoryMb} MB of memory.`;
    Deno.stderr.writeSync(new TextEncoder().encode(error));
    die();
  }, MEMORY_CHECK_MS);
  return await runQuery(order, reading).finally(() => clearInterval(watch));
}

/** Without the line that quotes our own SQL, or advice on options that the model did not set. */
function explain(error: unknown): string {
  return messageOf(error).split(/\n+(?:LINE \d+:|Possible (?:fixes|solutions)|Try )/i)[0]!.trim();
}

process.stdin.setEncoding("utf8").on("end", die).on(
  "data",
  byLine((line) =>
    answer(JSON.parse(line)).then(
      ({ rows, notes }) => report({ notes }, `[${rows}]`.replaceAll("\n", " ")),
      (error) => report({ error: explain(error) }),
    )
  ),
);
