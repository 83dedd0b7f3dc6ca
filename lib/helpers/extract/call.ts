/**
 * One call of `llm_extract`: some fields of one part of a document. Each value is checked against
 * its schema and each quote against the text, and what fails is asked for once more.
 * @module
 */

import { parseExactly } from "../../core/json.ts";
import type { Scope } from "../../core/operations/operation.ts";
import { paragraphs, promptsIn } from "../../core/prompts.ts";
import type { JsonText } from "../../core/repl.ts";
import type { Check } from "../../core/schema.ts";
import { excerpt } from "../../core/text.ts";
import { readValue } from "../../core/value_text.ts";
import type { Catalog } from "../../files/catalog.ts";
import { quoteMatcher } from "../cite/quote.ts";
import { TEXT_SCHEMA } from "../map/results.ts";
import type { Document, Part, TextRange } from "./document.ts";
import prompts from "./prompt.md" with { type: "text" };

const prompt = promptsIn(prompts);

export interface Field {
  name: string;
  /** Its description, and then any instruction for all the fields. */
  instruction: string;
  schema: JsonText;
  check: Check;
  pattern: string | null;
}

/** What one part says of one field. It is kept as JSON, in the log and the cache. */
export interface Finding {
  /** Absent where the part does not say. */
  value?: JsonText;
  /** Where its quotes are in the text. */
  ranges?: TextRange[];
  /** Its quotes, if it was read from a scan. */
  unchecked?: { quote: string; page: number | null }[];
  note?: string;
}

export interface Call {
  document: Document;
  part: Part;
  fields: Field[];
}

/** A fault with a `finding` still gives a cell, if the second try does no better. */
type FieldResult = { finding: Finding; fault?: undefined } | { finding?: Finding; fault: string };

const MAX_QUOTE_LENGTH = 4000;
const NOTE_LENGTH = 300;

/** Tells `onFinding` of each field that gets one. Rejects with the reason if any does not. */
export async function read(
  call: Call,
  { scope, catalog }: { scope: Scope; catalog: Catalog },
  onFinding: (field: Field, finding: Finding) => void,
): Promise<void> {
  const { document, part } = call;
  const text = "ranges" in part ? document.text() : "";
  const pages = "pages" in part ? part.pages : [];
  const images = await Promise.all(
    pages.map((page) => catalog.image({ name: document.file.name, page })),
  );
  let { fields } = call;
  let faults = "";
  for (const isLastTry of [false, true]) {
    const asked = paragraphs(promptFor(fields, part, text), faults && prompt("again", { faults }));
    const key = scope.nextKey("extract", asked, document.digest);
    const reply = await scope.complete(asked, { key, kind: "ask", images });
    const parsed = readValue(
      reply.text,
      (value) =>
        fields.some(({ name }) => name in Object(value)) ? null : "it has none of the fields",
    );
    const entries = "json" in parsed ? parseExactly(parsed.json) as Record<string, unknown> : {};
    const failed = fields.flatMap((field) => {
      const { finding, fault } = readEntry(entries[field.name], field, { part, text });
      if (finding && (!fault || isLastTry)) onFinding(field, finding);
      return fault ? { field, fault, isLost: !finding } : [];
    });
    if (failed.length === 0) return;
    faults = "fault" in parsed
      ? reply.truncated ? "the JSON was cut off" : `there was no usable JSON: ${parsed.fault}`
      : failed.map(({ field, fault }) => `${field.name} ${fault}`).join("; ");
    scope.emit({ event_type: "reply_refused", key, error: faults });
    if (isLastTry && failed.some(({ isLost }) => isLost)) {
      throw new Error(`In two replies, ${faults}`);
    }
    fields = failed.map(({ field }) => field);
  }
}

export function promptFor(fields: Field[], part: Part, text: string): string {
  // An instruction that all the fields end in is said once.
  const endings = new Set(
    fields.map(({ instruction }) => instruction.match(/\n\n[^]*/)?.[0] ?? ""),
  );
  const [shared = ""] = endings.size === 1 ? endings : [];
  const lines = fields.map(({ name, instruction, schema }) =>
    `- ${JSON.stringify(name)}: ${instruction.slice(0, instruction.length - shared.length)}${
      schema === TEXT_SCHEMA ? "" : ` Value: ${schema}`
    }`
  );
  return prompt("extract", { fields: lines.join("\n") + shared, document: shown(part, text) });
}

function shown(part: Part, text: string): string {
  if ("pages" in part) {
    return prompt("scan", { pages: part.pages.map((page) => page ?? 1).join(", ") });
  }
  const isWhole = part.ranges[0]![0] === 0 && part.ranges[0]![1] >= text.length;
  const pieces = part.ranges.map((range) => text.slice(...range)).join("\n[…]\n");
  // The text must not be able to close its own frame.
  return prompt(isWhole ? "whole" : "part", {
    text: pieces.toWellFormed().replaceAll("</document>", "<\\/document>"),
  });
}

function readEntry(
  entry: unknown,
  { check }: Field,
  { part, text }: { part: Part; text: string },
): FieldResult {
  if (entry === null) return { finding: {} };
  if (!("value" in Object(entry))) return { fault: 'had no "value"' };
  const { value, quote, page, note: remark } = entry as Record<string, unknown>;
  const note = typeof remark === "string" && excerpt(remark, NOTE_LENGTH) || undefined;
  const quotes = [quote].flat().filter((each): each is string =>
    typeof each === "string" && /\S/.test(each)
  );
  const json = JSON.stringify(value);
  const isEmpty = ["null", '""', "[]"].includes(json) || (value === false && quotes.length === 0);
  if (isEmpty && !(note && quotes.length > 0)) return { finding: { note } };
  const mismatch = !isEmpty && check(JSON.parse(json));
  if (mismatch) return { fault: `missed its schema: ${mismatch}` };

  const stated = { value: isEmpty ? "null" : json, note };
  if ("pages" in part) {
    const [onlyPage = null] = part.pages.length === 1
      ? part.pages
      : part.pages.filter((each) => each === page);
    return {
      finding: { ...stated, unchecked: quotes.map((quote) => ({ quote, page: onlyPage })) },
    };
  }
  const found = quotes.map((quote) => locate(quote, part.ranges, text));
  const ranges = found.flatMap((each) => each ?? []);
  if (quotes.length > 0 && !found.includes(undefined)) return { finding: { ...stated, ranges } };
  const invented = quotes[found.indexOf(undefined)];
  return {
    finding: {
      ...stated,
      ranges,
      note: paragraphs("The model gave no real quote for it, or for a part of it", note).replace(
        "\n\n",
        ". ",
      ),
    },
    fault: invented
      ? `had a quote that is not in the text: "${excerpt(invented, 100)}"`
      : "had no quote",
  };
}

/**
 * Finds a quote in the ranges that the model was shown. If it has left words out, each piece must
 * be there.
 */
function locate(quote: string, ranges: TextRange[], text: string): TextRange[] | undefined {
  if (quote.length > MAX_QUOTE_LENGTH) return;
  const first = (piece: string, from = 0): TextRange | undefined => {
    const matcher = quoteMatcher(piece);
    for (const [start, end] of ranges) {
      // One character more shows whether the range ends inside a word.
      const [match] = matcher(text.slice(0, end + 1), Math.max(start, from));
      if (match) return [match.index, match.index + match.quote.length];
    }
  };
  const whole = first(quote);
  if (whole) return [whole];
  const found: TextRange[] = [];
  for (const piece of quote.split(/\[?(?:…|\.\.\.)\]?/).filter((piece) => /\S/.test(piece))) {
    const range = first(piece, found.at(-1)?.[1]);
    if (!range) return;
    found.push(range);
  }
  return found.length > 0 ? found : undefined;
}
