/**
 * Works out the task and the input from what the user gave.
 * @module
 */

import { createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { UsageError } from "../core/errors.ts";
import type { Input } from "../core/input.ts";
import { paragraphs } from "../core/prompts.ts";
import type { JsonText } from "../core/repl.ts";
import { clip } from "../core/text.ts";
import { type InputRequest, selectInput } from "../input/select.ts";

export interface Question {
  query?: string;
  /** Files, folders, globs and `-`. */
  paths: string[];
  /** A context that a program gives as a value. */
  value?: JsonText;
}

export interface Brief {
  input: Input;
  /** Null when the input is the task. */
  task: string | null;
}

/** Past this length, a query that is also the context is shown in part. */
const WHOLE_QUERY_LENGTH = 16_384;
const ANNOUNCE_WAIT_MS = 1000;

export async function briefOf(
  { query = "", paths, value }: Question,
  request: Omit<InputRequest, "paths"> & { settings: { instruction?: string } },
): Promise<Brief> {
  const { instruction } = request.settings;
  const input: Input | null = value === undefined
    ? await selectInput({ ...request, paths })
    : { kind: "value", json: value };
  if (input) return { input, task: paragraphs(query.trim() && query, instruction) || null };
  if (!query.trim()) {
    throw new UsageError('There is no query and no input. Try: fast-rlm "QUERY" --input-file FILE');
  }
  return {
    input: { kind: "value", json: JSON.stringify(query) },
    task: paragraphs(clip(query, WHOLE_QUERY_LENGTH), instruction),
  };
}

/** Copies a stream to the private file that `pathOf` names, unless it is empty. */
export async function spool(
  stream: ReadableStream<Uint8Array>,
  { pathOf, notify, signal }: Pick<InputRequest, "notify" | "signal"> & { pathOf(): string },
): Promise<string | null> {
  const announcement = setTimeout(
    () => notify("Waiting for the end of stdin. If it is not the input, add </dev/null"),
    ANNOUNCE_WAIT_MS,
  );
  const chunks = stream.pipeThrough(new TransformStream(), { signal, preventCancel: true })
    .values();
  try {
    const first = await chunks.next();
    if (first.done) return null;
    const path = pathOf();
    const file = createWriteStream(path, { mode: 0o600 });
    file.write(first.value);
    await pipeline(Readable.from(chunks), file);
    return path;
  } finally {
    clearTimeout(announcement);
  }
}
