/**
 * Where a run's input appears inside a sandbox.
 * @module
 */

import type { Input, InputFile } from "../core/input.ts";
import type { Grant, Source } from "./protocol.ts";

const originalPath = (file: InputFile): string => `/input/${file.name}`;
const convertedPath = (file: InputFile): string => `/converted/${file.name}`;

/** The only files of the host's that a sandbox can read. */
export function grantedFiles(input: Input): Grant["files"] {
  if (input.kind === "value") return [];
  const { file } = input;
  const original = { at: originalPath(file), path: file.path, size: file.size };
  return file.converted ? [original, { at: convertedPath(file), ...file.converted }] : [original];
}

/** `packed` is what a parent gave its child, or null for the run's input. */
export function sourceOf(input: Input, packed: string | null): Source {
  if (packed !== null) return { kind: "packed", packed };
  if (input.kind === "value") return input;
  const { file } = input;
  return {
    kind: "file",
    path: originalPath(file),
    readFrom: file.converted ? convertedPath(file) : originalPath(file),
    format: file.format,
    problem: file.problem ?? null,
    crash: null,
  };
}
