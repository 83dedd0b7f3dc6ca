/**
 * `search`, `page` and `lines`. None is logged: the files cannot change, so a replay gets the same again.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import type { JsonText } from "../../core/repl.ts";
import { countOf } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { offsetOfLine } from "../../files/places.ts";
import { readSpan } from "../../files/spans.ts";
import { type HelperSetup, MAX_ANSWER_BYTES } from "../setup.ts";
import { literalsOf } from "./pattern.ts";
import { search } from "./search.ts";

const count = z.int().nonnegative();

export default function operations(setup: HelperSetup): Operations {
  const { catalog } = setup;
  return {
    search: defineOperation({
      schema: z.object({
        pattern: z.string(),
        files: z.array(count),
        caseSensitive: z.boolean(),
        around: count.max(1000),
        limit: count.nullable(),
      }),
      isTimed: true,
      async run(request, scope) {
        const wanted = {
          text: literalsOf(request.pattern),
          hasWildcards: /(?<!\\)\.|\\[wpS]/.test(request.pattern),
        };
        const { json, notes } = await catalog.read(
          request.files,
          { scope, use: "text" },
          async (files) =>
            search(request, await catalog.textsFor(files, wanted), setup, scope.signal),
        );
        for (const note of notes) scope.warn(`Note: ${note}.`);
        return json;
      },
    }),
    page: defineOperation({
      schema: z.object({ file: count, page: z.union([z.int(), z.string()]) }),
      isTimed: true,
      run: ({ file, page }, scope) =>
        catalog.read([file], { scope, use: "part" }, ([opened]) => pageText(opened!, page)),
    }),
    lines: defineOperation({
      schema: z.object({ file: count, start: z.int().positive(), end: z.int().positive() }),
      isTimed: true,
      run: ({ file, ...range }, scope) =>
        catalog.read([file], { scope, use: "part" }, ([opened]) => linesText(opened!, range)),
    }),
  };
}

function pageText({ name, pages, problem }: OpenFile, wanted: number | string): JsonText {
  if (problem) throw new Error(`${name}: ${problem}.`);
  if (pages.length === 0) throw new Error(`${name} has no pages; use search().`);
  const page = pages.find(({ number, name }) => number === wanted || name === wanted);
  if (!page) {
    const names = pages.flatMap(({ name }) => name ?? []).join(", ");
    const known = names ? `the sheets ${names}` : `${countOf(pages.length, "page")}, from 1`;
    throw new Error(`${name} has no page ${JSON.stringify(wanted)}: it has ${known}.`);
  }
  if (page.end - page.start > MAX_ANSWER_BYTES) {
    throw new Error("That sheet is too large to return; use sql() or search().");
  }
  return JSON.stringify(readSpan(page).replace(/\n$/, ""));
}

function linesText(file: OpenFile, { start, end }: { start: number; end: number }): JsonText {
  if (file.problem) throw new Error(`${file.name}: ${file.problem}.`);
  const rest = { ...file, start: file.start + (offsetOfLine(file, start) ?? Infinity) };
  if (rest.start >= file.end) throw new Error(`${file.name} ends before line ${start}.`);
  const length = offsetOfLine(rest, end - start + 2) ?? rest.end - rest.start;
  if (length > MAX_ANSWER_BYTES) {
    throw new Error("That is too much to return; ask for fewer lines.");
  }
  const text = readSpan({ ...rest, end: rest.start + length });
  return JSON.stringify(text.replace(/\r?\n$/, "").split(/\r?\n/));
}
