/**
 * Writes the benchmark's inputs. A large one repeats a block, so that it is quick to make.
 * @module
 */

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requestLog } from "../../lib/samples/request_log.ts";
import { median } from "./table.ts";

const MB = 1e6;
const FILES_PER_FOLDER = 100;

function repeat(path: string, block: string, megabytes: number): number {
  const bytes = new TextEncoder().encode(block);
  const count = Math.round(megabytes * MB / bytes.length);
  for (let written = 0; written < count; written++) appendFileSync(path, bytes);
  return count;
}

/** Gives the number of lines that match. */
export function writeLog(path: string, megabytes: number, pattern: string): number {
  const { text } = requestLog(4000);
  const regex = new RegExp(pattern);
  return repeat(path, text, megabytes) * text.split("\n").filter((line) => regex.test(line)).length;
}

const SALES_HEADER = "id,customer,region,status,cents,day,note\n";
const REGIONS = ["north", "south", "east", "west"];

/** Gives twice the sum, over the regions, of the median `cents` of what was returned. A dressed file has a title and a total. */
export function writeSales(path: string, megabytes: number, isDressed = false): number {
  const sales = Array.from({ length: 20_000 }, (_, id) => ({
    id,
    customer: `customer-${id * 7919 % 1000}`,
    region: REGIONS[id % REGIONS.length]!,
    status: id % 3 ? "shipped" : "returned",
    cents: id * 7717 % 50_000,
    day: new Date(Date.UTC(2026, 0, 1 + id % 365)).toISOString().slice(0, 10),
    note: "left at the door",
  }));
  writeFileSync(path, (isDressed ? "Sales report\n\n" : "") + SALES_HEADER);
  const count = repeat(path, sales.map((sale) => `${Object.values(sale)}\n`).join(""), megabytes);
  const total = count * sales.reduce((sum, { cents }) => sum + cents, 0);
  if (isDressed) appendFileSync(path, `Total sales,,,,${total},,\n`);
  const returned = sales.filter(({ status }) => status === "returned");
  return Map.groupBy(returned, ({ region }) => region).values()
    .reduce((sum, group) => sum + 2 * median(group.map(({ cents }) => cents)), 0);
}

/** Gives the total of the field `amount`. */
export function writeOrders(path: string, megabytes: number): number {
  const orders = Array.from({ length: 4000 }, (_, id) => ({
    id,
    customer: `customer-${id * 7919 % 1000}`,
    status: id % 3 ? "shipped" : "returned",
    amount: id * 31 % 500,
    note: "left with a neighbour",
  }));
  const block = orders.map((order) => `${JSON.stringify(order)}\n`).join("");
  return repeat(path, block, megabytes) * orders.reduce((sum, { amount }) => sum + amount, 0);
}

/** Gives the number of lines that hold `overdue`: one in every hundredth file. */
export function writeFolder(path: string, count: number): number {
  for (let index = 0; index < count; index++) {
    const folder = join(path, `part-${Math.floor(index / FILES_PER_FOLDER)}`);
    const isFirst = index % FILES_PER_FOLDER === 0;
    if (isFirst) mkdirSync(folder, { recursive: true });
    const text = `Note ${index} has a few short lines.\n`.repeat(10);
    writeFileSync(join(folder, `note-${index}.txt`), isFirst ? `${text}It is overdue.\n` : text);
  }
  return Math.ceil(count / FILES_PER_FOLDER);
}
