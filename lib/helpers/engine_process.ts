/**
 * The inside of an `Engine`. It answers one order at a time, and ends when its stdin closes or it
 * passes the memory limit, which no library keeps to by itself.
 * @module
 */

import process from "node:process";
import { messageOf } from "../core/errors.ts";
import type { JsonText } from "../core/repl.ts";
import { byLine } from "../os/lines.ts";

const MEMORY_CHECK_MS = 10;
/** What the process needs before it has done anything. */
const OWN_MB = 200;

/** An ordinary exit would wait for the library's threads. */
function die(): void {
  Deno.kill(Deno.pid, "SIGKILL");
}

/** `json` has a line of its own, so that it reaches Python without being parsed on the way. */
export function serveOrders<Order>(
  answer: (order: Order & { maxMemoryMb: number }) => Promise<{ json: JsonText }>,
): void {
  async function reply(order: Order & { maxMemoryMb: number }): Promise<string> {
    const watch = setInterval(() => {
      if (Deno.memoryUsage().rss < (order.maxMemoryMb + OWN_MB) * 2 ** 20) return;
      console.error(`it needs more than ${order.maxMemoryMb} MB of memory`);
      die();
    }, MEMORY_CHECK_MS);
    try {
      const { json, ...facts } = await answer(order);
      return `${JSON.stringify(facts)}\n${json.replaceAll("\n", " ")}\n`;
    } catch (error) {
      return `${JSON.stringify({ error: messageOf(error) })}\n`;
    } finally {
      clearInterval(watch);
    }
  }

  process.stdin.setEncoding("utf8").on("end", die)
    .on("data", byLine(async (line) => process.stdout.write(await reply(JSON.parse(line)))));
}
