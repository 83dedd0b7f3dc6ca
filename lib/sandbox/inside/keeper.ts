/**
 * The sandbox's second thread, which stays responsive while Python is busy. It reads the host's
 * lines, interrupts Python, serves the bytes of the selected files and no others, and ends the
 * process when the host goes away.
 * @module
 */

import { type Fingerprint, isUnchanged, readFully } from "../../os/fingerprint.ts";
import { readLines } from "../../os/lines.ts";
import { type Access, INTERRUPT, WITHDRAW_INTERRUPT } from "../protocol.ts";
import { FAILED, type FileRange, type SharedMemory, type Wanted } from "./link.ts";

const SIGINT = 2;

const port = self as unknown as MessagePort;
const { interrupt, status, sizes, lines, data } = await new Promise<SharedMemory>((resolve) => {
  port.onmessage = (event) => {
    resolve(event.data);
    port.onmessage = (next) => queueMicrotask(() => serve(next.data));
  };
});

let access: Access | undefined;
const unread: Uint8Array[] = [];
/** How many of the host's bytes the interpreter is waiting for. */
let awaited = 0;

function answer(parts: number[]): void {
  sizes.set(parts.slice(0, sizes.length));
  Atomics.store(status, 0, 0);
  Atomics.notify(status, 0);
}

/** The request is untrusted: it can name a file only by its number. */
function serve(wanted: Wanted): void {
  try {
    if ("spans" in wanted) return answer(readSpans(wanted.spans));
    if ("sizeOf" in wanted) return answer([Deno.statSync(pathOf(wanted.sizeOf)).size]);
    awaited = Math.min(wanted.length, lines.length);
    passOnLine();
  } catch {
    answer([FAILED]);
  }
}

function pathOf(file: number): string {
  const { files, converted } = access!;
  if (!Number.isInteger(file) || file < 0 || file >= 2 * files.length) throw new RangeError();
  return files[file]?.path ?? `${converted}/${file - files.length}`;
}

function readSpans(spans: FileRange[]): number[] {
  let end = 0;
  return spans.map(({ file, position, length }) => {
    const room = data.subarray(end, end += length);
    try {
      using opened = Deno.openSync(pathOf(file));
      if (position > 0) opened.seekSync(position, Deno.SeekMode.Start);
      const size = readFully(opened, room);
      // Checked after the read, so that no change can come between the two.
      const selected = access!.files[file];
      const isSound = selected?.mtimeMs === undefined ||
        isUnchanged(opened, selected as Fingerprint);
      return isSound ? size : FAILED;
    } catch {
      return FAILED;
    }
  });
}

function passOnLine(): void {
  const line = awaited > 0 ? unread.shift() : undefined;
  if (!line) return;
  const part = line.subarray(0, awaited);
  if (part.length < line.length) unread.unshift(line.subarray(part.length));
  awaited = 0;
  lines.set(part);
  answer([part.length]);
}

try {
  for await (const line of readLines(Deno.stdin.readable)) {
    const start = line.toString("utf8", 0, 16).trimEnd();
    if (start === INTERRUPT) Atomics.store(interrupt, 0, SIGINT);
    else if (start === WITHDRAW_INTERRUPT) Atomics.store(interrupt, 0, 0);
    else {
      access ??= JSON.parse(line.toString());
      unread.push(line);
      passOnLine();
    }
  }
} finally {
  // Nothing gentler stops a main thread that is busy in WebAssembly.
  Deno.kill(Deno.pid, "SIGKILL");
}
