/**
 * The sandbox's second thread, which stays responsive while Python is busy. It reads the host's
 * lines, interrupts Python, serves the bytes of the granted files and no others, and ends the
 * process when the host goes away.
 * @module
 */

import { type Grant, INTERRUPT, readLines, WITHDRAW_INTERRUPT } from "../protocol.ts";
import { FAILED, type SharedMemory, type Wanted } from "./link.ts";

const SIGINT = 2;

const port = self as unknown as MessagePort;
const { interrupt, status, data } = await new Promise<SharedMemory>((resolve) => {
  port.onmessage = (event) => {
    resolve(event.data);
    port.onmessage = (next) => queueMicrotask(() => serve(next.data));
  };
});

let grant: Grant | undefined;
let opened: { index: number; file: Deno.FsFile } | undefined;
const unread: Uint8Array[] = [];
/** How many of the host's bytes the interpreter is waiting for. */
let awaited = 0;

function answer(size: number): void {
  Atomics.store(status, 0, size);
  Atomics.notify(status, 0);
}

/** The request is untrusted: it can name a file only by its place in the grant. */
function serve(wanted: Wanted): void {
  try {
    if ("file" in wanted) return answer(readFile(wanted.file, wanted.position, wanted.length));
    awaited = Math.min(wanted.length, data.length);
    passOnLine();
  } catch {
    answer(FAILED);
  }
}

function readFile(index: number, position: number, length: number): number {
  const granted = grant?.files.at(index);
  if (!granted) return FAILED;
  if (opened?.index !== index) {
    const file = Deno.openSync(granted.path);
    opened?.file.close();
    opened = { index, file };
  }
  opened.file.seekSync(position, Deno.SeekMode.Start);
  return opened.file.readSync(data.subarray(0, length)) ?? 0;
}

function passOnLine(): void {
  const line = awaited > 0 ? unread.shift() : undefined;
  if (!line) return;
  const part = line.subarray(0, awaited);
  if (part.length < line.length) unread.unshift(line.subarray(part.length));
  awaited = 0;
  data.set(part);
  answer(part.length);
}

try {
  for await (const line of readLines(Deno.stdin.readable)) {
    const start = line.toString("utf8", 0, 16).trimEnd();
    if (start === INTERRUPT) Atomics.store(interrupt, 0, SIGINT);
    else if (start === WITHDRAW_INTERRUPT) Atomics.store(interrupt, 0, 0);
    else {
      grant ??= JSON.parse(line.toString());
      unread.push(line);
      passOnLine();
    }
  }
} finally {
  // Nothing gentler stops a main thread that is busy in WebAssembly.
  Deno.kill(Deno.pid, "SIGKILL");
}
