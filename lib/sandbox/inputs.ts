/**
 * How a run's input reaches a sandbox.
 * @module
 */

import { FILE_CHANGED, type Input } from "../core/input.ts";
import type { FileReport, ReplSetup } from "../core/repl.ts";
import type { Access, ContextSource, Done, Entry } from "./protocol.ts";

/** The only files of the host's that a sandbox can read. */
export function accessTo(input: Input): Pick<Access, "files" | "converted"> {
  if (input.kind === "value") return { files: [], converted: "" };
  const sources = new Map(input.sources.map((source) => [source.path, source]));
  const files = input.files.map(({ name, path, size }) => {
    const { mtimeMs, digest } = sources.get(path) ?? {};
    return { name, path, size, mtimeMs, digest };
  });
  return { files, converted: input.converted };
}

/** `packed` is what a parent gave its child, or null for the run's input. */
export function sourceOf(input: Input, packed: ReplSetup["context"]): ContextSource {
  if (typeof packed === "object" && packed) return { kind: "pieces", count: packed.length };
  const files = input.kind === "value" ? [] : input.files;
  const entryOf = (n: number): Entry => {
    const { name, size, format, converts } = files[n]!;
    return [n, name, size, format, converts];
  };
  if (packed === null) {
    if (input.kind === "value") return input;
    return { kind: input.kind, files: [...files.keys()].map(entryOf), leftOut: input.leftOut };
  }
  const [, name, number] = packed.match(/^path:\/(?:input\/(.*)|converted\/(\d+)-)/s) ?? [];
  const file = name ? files.findIndex((file) => file.name === name) : Number(number);
  return { kind: "packed", packed, files: files[file] ? [entryOf(file)] : [] };
}

/** Names the files that a sandbox reports by number, and tells the user of those that are no gap. */
export function fileReportOf(input: Input, done: Done, changed: Iterable<number>): FileReport {
  if (input.kind === "value") return {};
  const nameOf = (file: number): string[] => input.files[file] ? [input.files[file].name] : [];
  const problems = [...changed].map((file) => ({ file, problem: FILE_CHANGED, isGap: true }));
  const unread = [...problems, ...done.problems].flatMap(({ file, problem, isGap }) => {
    if (!isGap && input.files[file]) input.report(file, problem);
    return isGap ? nameOf(file).map((name) => ({ name, problem })) : [];
  });
  return { unread, readWhole: done.readWhole.flatMap(nameOf) };
}
