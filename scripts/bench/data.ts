/**
 * Writes the benchmark's inputs. A large one repeats a block, so that it is quick to make.
 * @module
 */

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requestLog } from "../../lib/samples/request_log.ts";

const MB = 2 ** 20;
const FILES_PER_FOLDER = 100;

function repeat(path: string, block: string, megabytes: number): number {
  const bytes = new TextEncoder().encode(block);
  const count = Math.round(megabytes * MB / bytes.length);
  for (let written = 0; written < count; written++) appendFileSync(path, bytes);
  return count;
}

/** Gives the number of lines that hold `note=`. */
export function writeLog(path: string, megabytes: number): number {
  const { text } = requestLog(4000);
  return repeat(path, text, megabytes) * text.match(/note=/g)!.length;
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

/** Gives the number of characters in all the files. */
export function writeFolder(path: string, count: number): number {
  let characters = 0;
  for (let index = 0; index < count; index++) {
    const folder = join(path, `part-${Math.floor(index / FILES_PER_FOLDER)}`);
    if (index % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    const text = `Note ${index} has a few short lines.\n`.repeat(10);
    writeFileSync(join(folder, `note-${index}.txt`), text);
    characters += text.length;
  }
  return characters;
}
