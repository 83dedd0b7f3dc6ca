/**
 * The demo's data: a web server's log, in which slow requests carry a note in plain words.
 * @module
 */

import { seededRandom } from "./random.ts";

const ROUTES = ["/cart", "/checkout", "/login", "/orders", "/profile", "/reports", "/search"];

const NOTES_BY_CAUSE = {
  database: [
    "sat behind a row lock on orders",
    "planner chose a sequential scan",
    "no free connection in the pool",
    "replica was catching up, read fell back to the primary",
    "deadlock detected, transaction ran again",
    "autovacuum held the table",
  ],
  network: [
    "name lookup needed three tries",
    "packets lost between the two zones",
    "TLS handshake stalled",
    "load balancer reset the socket",
  ],
  memory: [
    "full collection paused the process",
    "worker was swapping",
    "heap near its ceiling, allocation blocked",
  ],
  vendor: [
    "card processor took its time",
    "tax service answered 503 twice",
    "waited on the shipping carrier's quote",
    "fraud check provider throttled us",
  ],
};

export interface RequestLog {
  text: string;
  slowByCause: Record<string, number>;
}

export function requestLog(lineCount = 40_000): RequestLog {
  const random = seededRandom(1);
  const notes = Object.entries(NOTES_BY_CAUSE)
    .flatMap(([cause, notes]) => notes.map((note) => ({ cause, note })));
  const slowByCause: Record<string, number> = {};
  const lines = Array.from({ length: lineCount }, (_, index) => {
    const time = new Date(Date.UTC(2026, 2, 14) + index * 2000 + random.int(0, 1999)).toISOString();
    const request = `${time} id=${100_000 + index} GET ${random.pick(ROUTES)} status=200`;
    if (random.int(1, 100) > 1) return `${request} duration_ms=${random.int(5, 400)}\n`;
    const { cause, note } = random.pick(notes);
    slowByCause[cause] = (slowByCause[cause] ?? 0) + 1;
    return `${request} duration_ms=${random.int(2001, 9000)} note="${note}"\n`;
  });
  return { text: lines.join(""), slowByCause };
}
