/**
 * How `llm_map` puts many items into one call, and reads their results out of the reply.
 * @module
 */

import { crc32 } from "node:zlib";
import type { Forecast } from "../../core/calls/budget.ts";
import type { Recorded } from "../../core/calls/ledger.ts";
import type { CachedJob } from "../../core/item_cache.ts";
import type { Model } from "../../core/model.ts";
import { isJson } from "../../core/json.ts";
import { paragraphs, promptsIn } from "../../core/prompts.ts";
import type { JsonText } from "../../core/repl.ts";
import type { Check } from "../../core/schema.ts";
import { excerpt } from "../../core/text.ts";
import { BYTES_PER_TOKEN, estimateTokens } from "../../core/usage.ts";
import { type ParsedValue, readValue } from "../../core/value_text.ts";
import prompts from "./prompt.md" with { type: "text" };

const prompt = promptsIn(prompts);

export interface MapJob extends CachedJob {
  check: Check;
  /** How the prompt describes a result, if not as `formOf` does. */
  form?: string;
  /** The model may mark a result as doubtful. */
  asksDoubt?: boolean;
  /** The model to ask, if it is not the sub-agent. */
  model?: Model;
}

/**
 * Models lose track of longer lists; very short items may go on until they are as long as the
 * prompt around them.
 */
const ITEMS_PER_PACK = 100;
const SHORT_ITEMS_PER_PACK = 300;
const SHORT_PACK_TOKENS = 1500;
const FEW_PACKS = 100;
const PACK_TOKENS = 12_000;
const REPLY_TOKENS = 4000;
const LABEL_TOKENS = 6;
/** A free-form result is expected to be as long as its item, within these bounds. */
const FREE_FORM_TOKENS = { least: 40, most: 500 };

const MOST_EXAMPLES = 50;
const EXAMPLE_LENGTH = 300;

const FIRST_ID = 100;
const ID_COUNT = 900;
/** Shares no factor with `ID_COUNT`, so the ids of a pack all differ. */
const ID_STRIDE = 277;
/** `ID|RESULT`, perhaps in a list, in bold, as code or as a table's row. */
const RESULT_LINE = /^[\s-]*(\*\*|`|\||)\s*(\d{3})(\*\*|`|)\s*\|(.*)$/;
const DOUBT = /(?<=^[^\n]*\S) ?\?(?=\n|$)/;
const LINE_BREAK = /[\n\r\v\f\x85\u2028\u2029]/g;

/** Gives the expected length of an item's result, in tokens. */
function replySizer({ schema }: MapJob): (item: string) => number {
  const { type, enum: choices } = JSON.parse(schema);
  if (choices || ["boolean", "integer", "number"].includes(type)) return () => LABEL_TOKENS;
  const { least, most } = FREE_FORM_TOKENS;
  return (item) => Math.min(Math.max(estimateTokens(item), least), most);
}

/** Keeps the items in order, and sizes each pack by its prompt and by its expected reply. */
export function pack(
  items: string[],
  job: MapJob,
  { maxPromptTokens, maxItems = Infinity }: { maxPromptTokens: number; maxItems?: number },
): string[][] {
  const room = Math.min(PACK_TOKENS, maxPromptTokens * 0.8 - estimateTokens(promptFor([], job)));
  const replySizeOf = replySizer(job);
  const packs: string[][] = [];
  let [tokens, replyTokens] = [Infinity, 0];
  for (const item of items) {
    const [size, replySize] = [estimateTokens(item) + 1, replySizeOf(item)];
    const most = tokens < SHORT_PACK_TOKENS ? SHORT_ITEMS_PER_PACK : ITEMS_PER_PACK;
    const isFull = tokens + size > room || replyTokens + replySize > REPLY_TOKENS ||
      packs.at(-1)!.length >= Math.min(most, maxItems);
    if (isFull) {
      packs.push([]);
      [tokens, replyTokens] = [0, 0];
    }
    packs.at(-1)!.push(item);
    tokens += size;
    replyTokens += replySize;
  }
  return packs;
}

/** Spreads what a small last pack would hold over the others, where that takes no further call. */
export function packEvenly(items: string[], job: MapJob, maxPromptTokens: number): string[][] {
  const full = pack(items, job, { maxPromptTokens });
  // Among many packs, one small one makes no difference.
  if (full.length > FEW_PACKS) return full;
  const even = pack(items, job, {
    maxPromptTokens,
    maxItems: Math.ceil(items.length / full.length),
  });
  return even.length === full.length ? even : full;
}

/** A lower bound, for items of which only the number and the mean length are known. */
export function forecastBySize(count: number, meanLength: number, instruction = ""): Forecast {
  const promptTokens = count * (meanLength / BYTES_PER_TOKEN + 1);
  const calls = Math.ceil(Math.max(count / SHORT_ITEMS_PER_PACK, promptTokens / PACK_TOKENS));
  const heads = Math.ceil(count / SHORT_ITEMS_PER_PACK) * estimateTokens(instruction);
  return {
    calls: Math.min(calls, count),
    promptTokens: promptTokens + heads,
    completionTokens: count * LABEL_TOKENS,
  };
}

/** Errs on the low side, so that no map is refused for a length that its results may not have. */
export function forecast(packs: string[][], job: MapJob): Forecast {
  const replySizeOf = replySizer(job);
  let promptTokens = packs.length * estimateTokens(promptFor([], job));
  let completionTokens = 0;
  for (const item of packs.flat()) {
    const size = estimateTokens(item);
    promptTokens += size + 1;
    completionTokens += Math.min(replySizeOf(item), LABEL_TOKENS + size);
  }
  return { calls: packs.length, promptTokens, completionTokens };
}

/** The packs in which the missing items of `sent` go again, none more than half its size. */
export function halvesOf(missing: string[], sent: string[]): string[][] {
  const half = Math.ceil(sent.length / 2);
  return [missing.slice(0, half), missing.slice(half)].filter((items) => items.length > 0);
}

/** `complaint` is what was wrong with an earlier reply for these items. */
export function promptFor(items: string[], job: MapJob, complaint = ""): string {
  const { instruction, form = formOf(job.schema) } = job;
  const lines = idsOf(items).map((id, index) => `${id}|${onOneLine(items[index]!)}`);
  return paragraphs(
    prompt("map", { instruction, form, count: items.length, items: lines.join("\n") }) +
      (job.asksDoubt ? ` ${prompt("map_doubt")}` : ""),
    complaint && prompt("map_again", { fault: complaint }),
  );
}

/** Sorted, so that their order makes no new job. Every call repeats them, so only the first are shown. */
export function examplesFor(examples: [item: string, result: JsonText][]): string {
  const lines = examples.map(([item, result]) =>
    `${JSON.stringify(excerpt(item, EXAMPLE_LENGTH))} gives ${result}`
  );
  return lines.length > 0
    ? prompt("map_examples", { examples: lines.sort().slice(0, MOST_EXAMPLES).join("\n") })
    : "";
}

/** Empty unless the schema allows only a closed set of results. */
export function choicesOf(schema: JsonText): unknown[] {
  const { enum: listed, type } = JSON.parse(schema);
  return listed ?? (type === "boolean" ? [true, false] : []);
}

/** Choices that need no quotes are listed as they are, which a model follows best. */
export function formOf(schema: JsonText, { wordsOnly = false } = {}): string {
  const choices = choicesOf(schema);
  const isWord = (choice: unknown): boolean =>
    typeof choice === "string" && /^\p{L}[\p{L}\d _-]*$/u.test(choice);
  const isPlain = (choice: unknown): boolean =>
    Number.isSafeInteger(choice) || typeof choice === "boolean";
  const canList = choices.length > 0 &&
    (choices.every(isWord) || !wordsOnly && choices.every(isPlain));
  return canList
    ? prompt("map_choices", { choices: choices.join(", ") })
    : prompt("map_schema", { schema });
}

/** Puts an item on one line, so that it cannot pose as another. */
function onOneLine(item: string): string {
  return item.search(LINE_BREAK) < 0 ? item : JSON.stringify(item).replace(LINE_BREAK, "\\n");
}

/** The results that can be trusted, by item, and what was wrong with one of the rest. */
export function readResults(
  reply: Recorded,
  items: string[],
  { check, asksDoubt }: MapJob,
): { results: Map<string, JsonText>; doubts: number[]; fault: string } {
  const ids = idsOf(items);
  const entries = entriesOf(reply.text, new Set(ids));
  const byId = Map.groupBy(reply.truncated ? entries.slice(0, -1) : entries, ({ id }) => id);
  const results = new Map<string, JsonText>();
  const doubts: number[] = [];
  let fault = "";
  for (const [index, id] of ids.entries()) {
    const [entry, ...others] = byId.get(id) ?? [];
    const body = entry?.body.trim() ?? "";
    const isDoubt = asksDoubt && DOUBT.test(body) && check(body) !== null;
    const reading = !entry
      ? { fault: "an item had no result" }
      : others.some(({ body }) => body.trim() !== entry.body.trim())
      ? { fault: "an item had two results" }
      : readEntry(isDoubt ? body.replace(DOUBT, "") : body, check);
    if ("json" in reading && isDoubt) doubts.push(results.size);
    if ("json" in reading) results.set(items[index]!, reading.json);
    else fault ||= reading.fault;
  }
  return { results, doubts, fault };
}

/** An entry runs up to the next one, since a result may take several lines. */
function entriesOf(text: string, ids: Set<string>): { id: string; body: string }[] {
  const entries: { id: string; body: string }[] = [];
  let isFenced = false;
  for (const line of text.split(/\r?\n/)) {
    const [, opener = "", id = "", closer, rest = ""] = line.match(RESULT_LINE) ?? [];
    const body = rest.trim();
    if (ids.has(id)) {
      const isWrapped = opener && !closer && body.endsWith(opener);
      entries.push({ id, body: isWrapped ? body.slice(0, -opener.length) : body });
    } else if (entries.length === 0) isFenced ||= line.startsWith("```");
    else if (isFenced && line === "```") break;
    else entries.at(-1)!.body += `\n${line}`;
  }
  return entries;
}

function readEntry(body: string, check: Check): ParsedValue {
  const [first = "", ...more] = body.split("\n");
  if (more.length === 0) return readValue(body, check);
  const json = [first, body].find((text) => isJson(text) && check(JSON.parse(text)) === null);
  if (json !== undefined) return { json };
  // Nothing tells the rest of a text from a remark, or from a line whose id was mistyped.
  if (check(body) === null) return { fault: "a result took more than one line" };
  const reading = readValue(first, check);
  if ("json" in reading) return reading;
  const foreign = more.findIndex((line) => /^\W*\w+\W*\|/.test(line));
  return readValue([first, ...foreign < 0 ? more : more.slice(0, foreign)].join("\n"), check);
}

/**
 * Scattered, and drawn from the pack's text: a model that skips an item cannot renumber the rest,
 * and an item cannot know its neighbours' ids.
 */
function idsOf(items: string[]): string[] {
  const start = crc32(items.join("\n"));
  return items.map((_, index) => String(FIRST_ID + (start + index * ID_STRIDE) % ID_COUNT));
}
