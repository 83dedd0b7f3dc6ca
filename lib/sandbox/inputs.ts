/**
 * How a run's input reaches a sandbox.
 * @module
 */

import type { Input } from "../core/input.ts";
import type { Host } from "../core/repl.ts";
import type { Grant, Source } from "./protocol.ts";

/** The only files of the host's that a sandbox can read. */
export function grantedFiles(input: Input): Pick<Grant, "files" | "converted"> {
  if (input.kind === "value") return { files: [], converted: "" };
  const files = input.files.map(({ name, path, size }) => ({ name, path, size }));
  return { files, converted: input.converted };
}

/** `packed` is what a parent gave its child, or null for the run's input. */
export function sourceOf(input: Input, packed: string | null): Source {
  if (packed !== null) return { kind: "packed", packed };
  if (input.kind === "value") return input;
  return {
    kind: input.kind,
    files: input.files.map((file, n) => [n, file.name, file.size, file.format, file.converts]),
    leftOut: input.leftOut,
  };
}

/** Answers the requests of python/files.py, and passes on the rest. */
export function withFileRequests(input: Input, host: Host): Host {
  return async (request) => {
    const { type, file, problem } = Object(request);
    if (input.kind === "value" || !Number.isInteger(file) || !input.files[file]) {
      return host(request);
    }
    if (type === "convert") return JSON.stringify(await input.convert(file));
    if (type !== "unloaded") return host(request);
    input.report(file, String(problem));
    return "null";
  };
}
