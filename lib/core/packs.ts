/**
 * How `llm_map` puts many items into one call, and reads their results out of the reply.
 * @module
 */

import { crc32 } from "node:zlib";
import { readValue } from "./ask.ts";
import type { Reply } from "./model.ts";
import { prompt } from "./prompts.ts";
import type { JsonText } from "./repl.ts";
import type { Check } from "./schema.ts";
import { estimateTokens } from "./usage.ts";

export interface MapJob {
  instruction: string;
  /** With no schema, each result is text. */
  schema: JsonText | null;
  check: Check;
}

/** Models lose track of longer lists; very short items may go on until they repay the heading. */
const ITEMS_PER_PACK = 100;
const SHORT_ITEMS_PER_PACK = 300;
const SHORT_PACK_TOKENS = 1500;
const PACK_TOKENS = 12_000;
const REPLY_TOKENS = 4000;
const LABEL_TOKENS = 6;
/** A free-form result is expected to be as long as its item, within these bounds. */
const FREE_FORM_TOKENS = { least: 40, most: 500 };

const FIRST_ID = 100;
const ID_COUNT = 900;
/** Shares no factor with `ID_COUNT`, so the ids of a pack all differ. */
const ID_STRIDE = 277;
const RESULT_LINE = /^[\s*`-]*(\d{3})[*`]*\s*[|:]\s?(.*)$/;

export function expectedReplyTokens(item: string, { schema }: MapJob): number {
  const { type, enum: choices } = JSON.parse(schema ?? "{}");
  if (choices || ["boolean", "integer", "number"].includes(type)) return LABEL_TOKENS;
  return Math.min(Math.max(estimateTokens(item), FREE_FORM_TOKENS.least), FREE_FORM_TOKENS.most);
}

/** Keeps the items in order, and sizes each pack by its prompt and by its expected reply. */
export function pack(items: string[], job: MapJob, maxPromptTokens: number): string[][] {
  const room = Math.min(PACK_TOKENS, maxPromptTokens * 0.8 - estimateTokens(promptFor([], job)));
  const packs: string[][] = [];
  let [tokens, replyTokens] = [Infinity, 0];
  for (const item of items) {
    const [size, replySize] = [estimateTokens(item) + 1, expectedReplyTokens(item, job)];
    const most = tokens < SHORT_PACK_TOKENS ? SHORT_ITEMS_PER_PACK : ITEMS_PER_PACK;
    const isFull = tokens + size > room || replyTokens + replySize > REPLY_TOKENS ||
      packs.at(-1)!.length >= most;
    if (isFull) [tokens, replyTokens] = (packs.push([]), [0, 0]);
    packs.at(-1)!.push(item);
    tokens += size;
    replyTokens += replySize;
  }
  return packs;
}

/** Each item stays on its own line, so that none can pose as another. */
export function promptFor(items: string[], { instruction, schema }: MapJob): string {
  const lines = idsOf(items).map((id, index) =>
    `${id}|${items[index]!.replace(/\r\n|[\n\r\v\f\x85\u2028\u2029]/g, "\\n")}`
  );
  const form = schema === null ? prompt("map_text") : prompt("map_schema", { schema });
  return prompt("map", { instruction, form, count: items.length, items: lines.join("\n") });
}

/** The results that can be trusted, by item, and what was wrong with one of the rest. */
export function readResults(
  reply: Reply,
  items: string[],
  { schema, check }: MapJob,
): { results: Map<string, JsonText>; fault: string } {
  const bodies = new Map<string, string[]>();
  const entries = entriesOf(reply.text);
  for (const [id, body] of reply.truncated ? entries.slice(0, -1) : entries) {
    bodies.getOrInsert(id, []).push(body.trim());
  }
  const results = new Map<string, JsonText>();
  let fault = "";
  for (const [index, id] of idsOf(items).entries()) {
    const [body, rival] = new Set(bodies.get(id));
    const reading = body === undefined || rival !== undefined
      ? { fault: `an item had ${rival === undefined ? "no result" : "two results"}` }
      : schema === null
      ? { json: JSON.stringify(body) }
      : firstValid([body, body.split("\n")[0]!], check);
    if ("json" in reading) results.set(items[index]!, reading.json);
    else fault ||= reading.fault;
  }
  return { results, fault };
}

/** A result may run over several lines. A blank line or a fence ends it. */
function entriesOf(text: string): [id: string, body: string][] {
  const entries: [string, string][] = [];
  let open: [string, string] | undefined;
  for (const line of text.split(/\r?\n/)) {
    const [, id, body = ""] = line.match(RESULT_LINE) ?? [];
    if (id) entries.push(open = [id, body]);
    else if (/^\s*(```|$)/.test(line)) open = undefined;
    else if (open) open[1] += `\n${line}`;
  }
  return entries;
}

function firstValid(texts: string[], check: Check): ReturnType<typeof readValue> {
  const readings = texts.map((text) => readValue(text, check));
  return readings.find((reading) => "json" in reading) ?? readings[0]!;
}

/**
 * Scattered, and drawn from the pack's text: a model that skips an item cannot renumber the rest,
 * and an item cannot know its neighbours' ids.
 */
function idsOf(items: string[]): string[] {
  const start = crc32(items.join("\n"));
  return items.map((_, index) => String(FIRST_ID + (start + index * ID_STRIDE) % ID_COUNT));
}
