/**
 * A chart's process. A spec can compute without end, so it is drawn in a worker, with no permission
 * at all, while this thread watches the memory and ends the process if the launcher has gone.
 * @module
 */

import process from "node:process";
import { messageOf } from "../../core/errors.ts";
import { byLine } from "../../os/lines.ts";
import { connect, startWorker } from "../../os/threads.ts";
import type { Painter } from "./worker.ts";

/** One line on stdin. The drawing comes back on stdout, or an error on stderr. */
export interface Order {
  spec: string;
  maxMemoryMb: number;
}

const MEMORY_CHECK_MS = 10;
/** What the process needs before it has drawn anything. */
const OWN_MB = 200;

function fail(error: unknown): void {
  process.stderr.write(messageOf(error), () => Deno.exit(1));
}

async function draw({ spec, maxMemoryMb }: Order): Promise<void> {
  const watch = setInterval(() => {
    if (Deno.memoryUsage().rss < (maxMemoryMb + OWN_MB) * 2 ** 20) return;
    clearInterval(watch);
    fail(`it needs more than ${maxMemoryMb} MB of memory`);
  }, MEMORY_CHECK_MS);
  const worker = startWorker(new URL("./worker.ts", import.meta.url), {});
  const drawing = await connect<Painter, object>(worker, {}).draw(spec);
  process.stdout.write(JSON.stringify(drawing), () => Deno.exit(0));
}

process.stdin.setEncoding("utf8")
  .on("end", () => Deno.exit(1))
  .on("data", byLine((line) => draw(JSON.parse(line)).catch(fail)));
