/**
 * The launcher's end of a chart's process. Each chart has one of its own, which is killed to stop it.
 * @module
 */

import pLimit from "p-limit";
import type { Drawing } from "../../core/run.ts";
import { CHART_ROLE, spawnSelf } from "../../os/self.ts";
import { type EngineSetup, withinTime } from "../job.ts";
import type { Order } from "./main.ts";

const ERROR_LENGTH = 1000;
/** Each may use all the memory that is allowed. */
const inTurn = pLimit(1);

export function drawChart(
  spec: string,
  setup: Pick<EngineSetup, "limits">,
  signal: AbortSignal,
): Promise<Drawing> {
  const order = { spec, maxMemoryMb: setup.limits.maxMemoryMb };
  return inTurn(() => withinTime(setup, signal, (signal) => drawInProcess(order, signal)));
}

async function drawInProcess(order: Order, signal: AbortSignal): Promise<Drawing> {
  signal.throwIfAborted();
  const process = spawnSelf(CHART_ROLE, new URL("./main.ts", import.meta.url), {
    cwd: "/",
    signal,
  });
  const stdin = process.stdin.getWriter();
  // A process that has died is reported through its stderr.
  stdin.write(new TextEncoder().encode(JSON.stringify(order) + "\n")).catch(() => {});
  const { success, stdout, stderr } = await process.output();
  await stdin.abort().catch(() => {});
  signal.throwIfAborted();
  const [drawing, error] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (success) return JSON.parse(drawing!);
  throw new Error(
    /out of memory/i.test(error!)
      ? "it needs too much memory"
      : error!.trim().slice(0, ERROR_LENGTH) || "Vega crashed",
  );
}
