/**
 * Keeps text from data and models out of the terminal's control.
 * @module
 */

import { fstatSync } from "node:fs";

/** Honest right-to-left text is full of these, so they are dropped, not shown. */
const DIRECTION_MARKS = /[\u061c\u200e\u200f]/g;

/**
 * Replaces each control character but newline and tab with a visible one, and so each that changes
 * the direction of the text after it.
 */
export function printable(text: string): string {
  const plain = text.replaceAll("\r\n", "\n").replace(DIRECTION_MARKS, "");
  return plain.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (control) => {
    const code = control.charCodeAt(0);
    if (code > 0xff) return `⟨U+${code.toString(16).toUpperCase()}⟩`;
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** CI runners obey `##[…]` and `##vso[…]` anywhere in a line, and `::name::` at its start. */
const RUNNER_COMMAND = /(?<=#)#(?=(?:vso)?\[)/gi;
/** Only the names of commands, since code has lines such as `::std::swap(a, b)`. */
const RUNNER_LINE =
  /^((?:[^\S\r\n]|\x85)*):(?=:(?:\w+-[\w-]+|error|warning|notice|debug|echo|group|endgroup)(?: |::))/gim;

/** Puts a space into each command to a CI runner. */
export function inertText(text: string): string {
  return text.replace(RUNNER_COMMAND, " #").replace(RUNNER_LINE, "$1: ");
}

/** Whether GitHub Actions or Azure Pipelines may read stdout. Their pipe looks like any other. */
export function mayReachRunner(): boolean {
  return !!(Deno.env.get("GITHUB_ACTIONS") || Deno.env.get("TF_BUILD")) && !fstatSync(1).isFile();
}

/** The same JSON value, in which a CI runner finds no command. */
export function inertJson(json: string): string {
  return json.replace(RUNNER_COMMAND, "\\u0023");
}

/** Writes a line to stderr. */
export function say(text: string): void {
  try {
    writeLine(
      Deno.stderr,
      inertText(printable(text)),
    );
  } catch {
    // There is nowhere left to report it.
  }
}

const FULL_PIPE_WAIT_MS = 2;
/** A pipe takes this much whole or not at all. */
const PIECE_BYTES = 4096;
const NEWLINE = 10;

/** Unlike `console.log`, it loses nothing to a full pipe that its reader has made non-blocking. */
export function writeLine(stream: { writeSync(bytes: Uint8Array): number }, text: string): void {
  const bytes = new TextEncoder().encode(text + "\n");
  for (let done = 0; done < bytes.length;) {
    // Deno buffers what follows a piece's last line end, and a retry would write that twice.
    const piece = bytes.subarray(done, done + PIECE_BYTES);
    try {
      done += stream.writeSync(piece.subarray(0, piece.lastIndexOf(NEWLINE) + 1 || undefined));
    } catch (error) {
      // The reader has all that it wants, as with `head`.
      if (error instanceof Deno.errors.BrokenPipe) return;
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
    }
  }
}

/** Whether a stream is a terminal that has a size and can move its cursor. */
export function canRedraw(stream: { isTerminal(): boolean }): boolean {
  return stream.isTerminal() && Deno.env.get("TERM") !== "dumb" && Deno.consoleSize().columns > 0;
}

export function isCi(): boolean {
  return !["", "0", "false"].includes(Deno.env.get("CI") ?? "");
}
