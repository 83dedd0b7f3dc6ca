/**
 * `llm_extract`: a row for each document, and for each value a quote that code has found there.
 * @module
 */

import { z } from "zod";
import type { Want } from "../../core/gaps.ts";
import {
  defineOperation,
  Mistake,
  type Operations,
  type Scope,
} from "../../core/operations/operation.ts";
import { checkOfRequest } from "../../core/operations/schemas.ts";
import { paragraphs } from "../../core/prompts.ts";
import type { Cell, CellState, Review } from "../../core/review.ts";
import { checkFor } from "../../core/schema.ts";
import { countOf, formatCount } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { marksPictures } from "../../files/readers/notation.ts";
import { TEXT_SCHEMA } from "../map/results.ts";
import { linePattern } from "../search/pattern.ts";
import { Ripgrep } from "../search/ripgrep.ts";
import { type HelperSetup, MAX_ANSWER_BYTES } from "../setup.ts";
import type { Field } from "./call.ts";
import { cellOf } from "./cells.ts";
import { Document } from "./document.ts";
import { Rounds } from "./rounds.ts";

const MAX_FIELDS = 60;
const DOUBTS: Partial<Record<CellState, string>> = {
  unclear: "unclear",
  unread: "unread, as the value may be in text or a picture that was not read",
  unchecked: "unchecked, as they were read from a scan",
};

const schema = z.object({
  files: z.array(z.int().nonnegative()),
  fields: z.array(z.object({
    name: z.string().min(1).max(70),
    description: z.string().regex(/\S/, "A field needs a description"),
    schema: z.string().nullable(),
    pattern: z.string().min(1).nullable(),
  })).min(1).max(MAX_FIELDS, `One call takes at most ${MAX_FIELDS} fields`),
  instruction: z.string().nullable(),
  whole: z.boolean(),
});
type Request = z.output<typeof schema>;

export default function operations(setup: HelperSetup): Operations {
  const { catalog } = setup;
  /** The latest state of every cell of the run. */
  const states = new Map<string, CellState>();

  const extract = defineOperation({
    schema,
    identity: (request) => [JSON.stringify(request)],
    want: ({ files, fields }) =>
      wantOf(
        files.flatMap((file) =>
          fields.map(({ name }) => cellName(catalog.files[file]?.name ?? "", name))
        ),
      ),
    async run(request, scope) {
      const opened = await Promise.all(request.files.map((file) => catalog.open(file)));
      const fields = await Promise.all(
        request.fields.map((field) => fieldOf(field, request, scope)),
      );
      await checkPatterns(fields, opened, setup, scope);
      const documents = opened.map((file) => new Document(file, catalog));
      const rounds = new Rounds(fields, setup, scope);
      await rounds.run(documents.filter((document) => !whyUnreadable(document, scope)), request);

      const review: Review = {
        fields: request.fields.map(({ name, description }) => ({ name, description })),
        rows: [],
      };
      for (const document of documents) {
        review.rows.push({
          file: document.file.name,
          cells: await cellsOf(document, { fields, rounds, setup, scope }),
        });
      }
      // Opened again, since a file that has changed meanwhile is a gap.
      catalog.account(await Promise.all(request.files.map((file) => catalog.open(file))), scope);
      const isUnreadable = (document: Document): boolean =>
        !!whyUnreadable(document, scope) || rounds.unshown.has(document.digest);
      const unreadable = new Set(documents.filter(isUnreadable).map(({ file }) => file.name));
      settle(review, { states, unreadable }, scope);
      scope.emit({ event_type: "review", ...review });
      return JSON.stringify(
        review.rows.map(({ cells }) =>
          cells.map((
            { value, state, note = null, quotes },
          ) => [value, state, note, quotes.map(({ quote, page, line }) => [quote, page, line])])
        ),
      );
    },
  });
  return { extract };
}

async function fieldOf(
  { name, description, schema, pattern }: Request["fields"][number],
  { instruction }: Request,
  scope: Scope,
): Promise<Field> {
  const check = await (schema === null ? checkFor(TEXT_SCHEMA) : checkOfRequest(schema, scope));
  return {
    name,
    instruction: paragraphs(description, instruction),
    schema: schema ?? TEXT_SCHEMA,
    check,
    pattern,
  };
}

/** A pattern that cannot run would otherwise fail each long document, after the others were paid for. */
async function checkPatterns(
  fields: Field[],
  files: OpenFile[],
  setup: HelperSetup,
  { signal }: Scope,
): Promise<void> {
  const sample = files.filter(({ problem }) => !problem).slice(0, 1);
  for (const { pattern } of fields.filter(({ pattern }) => pattern)) {
    await new Ripgrep(setup, { ...linePattern(pattern!), caseSensitive: false }, signal).find(
      sample,
      1,
    ).catch((cause) => {
      throw new Mistake(cause.message, { cause });
    });
  }
}

function whyUnreadable(
  { file, hasText, scans, tokens }: Document,
  { run: { sub } }: Scope,
): string | undefined {
  if (tokens > 0 && file.end > MAX_ANSWER_BYTES) {
    return `It has more than ${MAX_ANSWER_BYTES / 1e6} MB of text`;
  }
  if (hasText || (scans.length > 0 && sub.takesImages)) return;
  return scans.length > 0
    ? `It is a scan, and ${sub.name} cannot be shown images`
    : `It has no text: ${file.problem}`;
}

async function cellsOf(
  document: Document,
  { fields, rounds, setup: { catalog }, scope }: {
    fields: Field[];
    rounds: Rounds;
    setup: HelperSetup;
    scope: Scope;
  },
): Promise<Cell[]> {
  const { file, scans } = document;
  const unreadable = whyUnreadable(document, scope);
  const readings = fields.map((field) =>
    unreadable
      ? { findings: [], unread: "", failure: unreadable }
      : rounds.readingOf(document, field)
  );
  if (scope.run.sub.takesImages && readings.every(({ failure }) => !failure)) {
    for (const page of scans) await catalog.noteSeen({ name: file.name, page }, scope);
  }
  const missing = catalog.missingOf(file);
  let text: string | undefined;
  const textOf = (): string => text ??= document.text();
  const hasPictures = (): boolean => !!file.format.readers && marksPictures(textOf());
  return readings.map((reading) =>
    cellOf(
      {
        ...reading,
        unread: reading.unread || missing && `Not all of it could be read: ${missing}`,
      },
      { evidenceAt: (range) => document.evidenceAt(textOf(), range), hasPictures },
    )
  );
}

/** A cell that failed is a gap, and those in doubt are counted in a note. */
function settle(
  { fields, rows }: Review,
  { states, unreadable }: { states: Map<string, CellState>; unreadable: Set<string> },
  scope: Scope,
): void {
  const { run, agent: { place } } = scope;
  const cells = rows.flatMap(({ file, cells }) =>
    cells.map((cell, n) => ({ ...cell, file, name: cellName(file, fields[n]!.name) }))
  );
  const { failed = [], done = [] } = Object.groupBy(
    cells,
    ({ state }) => state === "failed" ? "failed" : "done",
  );
  scope.want!.parts = done.map(({ name }) => name);
  for (const [reason, alike] of Map.groupBy(failed, ({ note }) => run.mask.hide(note!))) {
    const isUnreadable = alike.every(({ file }) => unreadable.has(file));
    run.gaps.open(place.run_id, wantOf(alike.map(({ name }) => name)), { reason, isUnreadable });
  }

  for (const { name, state } of cells) states.set(name, state);
  const doubts = [...Map.groupBy(states.values(), (state) => DOUBTS[state])]
    .flatMap(([doubt, { length }]) =>
      doubt ? `${formatCount(length)} ${length === 1 ? "is" : "are"} ${doubt}` : []
    );
  if (doubts.length === 0) run.remarks.delete("extract");
  else {run.remarks.set(
      "extract",
      `Of ${countOf(states.size, "cell")} taken from documents, ${doubts.join("; ")}`,
    );}
}

function cellName(file: string, field: string): string {
  return `${file}\0${field}`;
}

function wantOf(cells: string[]): Want {
  return { kind: "cell", subject: "cells", parts: cells };
}
