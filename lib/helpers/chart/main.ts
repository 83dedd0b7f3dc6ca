/**
 * The process that draws charts. Each is drawn in a new thread with no permission at all, which
 * leaves this one free to watch the memory.
 * @module
 */

import { connect, startWorker } from "../../os/threads.ts";
import { serveOrders } from "../engine_process.ts";
import type { draw } from "./draw.ts";

serveOrders<{ spec: string }>(async ({ spec }) => {
  const worker = startWorker(new URL("./draw.ts", import.meta.url), {});
  const drawn = connect<{ draw: typeof draw }, object>(worker, {}).draw(spec);
  return { json: JSON.stringify(await drawn.finally(() => worker.terminate())) };
});
