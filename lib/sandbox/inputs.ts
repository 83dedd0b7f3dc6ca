/**
 * How a run's input reaches a sandbox.
 * @module
 */

import type { ReplSetup } from "../core/repl.ts";
import { type Input, packedFiles } from "../files/input.ts";
import type { Access, ContextSource, FileRow } from "./protocol.ts";

/** The only files of the host's that a sandbox can read. */
export function accessTo(input: Input): Pick<Access, "files" | "converted"> {
  if (input.kind === "value") return { files: [], converted: "" };
  const sources = new Map(input.sources.map((source) => [source.path, source]));
  const files = input.files.map(({ name, path, size }) => {
    const { mtimeMs, digest } = sources.get(path) ?? {};
    return { name, path, size, mtimeMs, digest };
  });
  return { files, converted: input.conversions.converter.folder };
}

/** `packed` is what a parent gave its child, or null for the run's input. */
export function sourceOf(input: Input, packed: ReplSetup["context"]): ContextSource {
  const files = input.kind === "value" ? [] : input.files;
  const rowsOf = (numbers: number[]): FileRow[] =>
    numbers.filter((n) => files[n]).map((n) => {
      const { name, size, format, converts } = files[n]!;
      return [n, name, size, format.loadsAs, converts, format.table ?? null];
    });
  if (packed === null) {
    if (input.kind === "value") return input;
    return { kind: input.kind, files: rowsOf([...files.keys()]), leftOut: input.leftOut };
  }
  const numbers = packedFiles(packed)?.map(([number]) => number);
  if (numbers) return { kind: "mapping", files: rowsOf(numbers), leftOut: "" };
  if (typeof packed === "object") return { kind: "pieces", count: packed.length };
  const [, name, number] = packed.match(/^path:\/(?:input\/(.*)|converted\/(\d+)-)/s) ?? [];
  const file = name ? files.findIndex((file) => file.name === name) : Number(number);
  return { kind: "packed", packed, files: rowsOf([file]) };
}
