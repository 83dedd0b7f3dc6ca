/**
 * What kind of context an agent has. Its system prompt offers only the helpers that fit that.
 * @module
 */

import type { Input } from "../core/input.ts";
import type { Traits } from "../core/run.ts";

const PACKED = String.raw`(\.(gz|zst|xz|bz2))?$`;
const TABLE = new RegExp(String.raw`\.([ct]sv|jsonl?|ndjson|parquet|xls[xmb]?|ods)${PACKED}`, "i");
const PAGED = new RegExp(String.raw`\.(pdf|pp[ts][xm]?|odp|mbox)${PACKED}`, "i");
const NO_LOG = /\.(pdf|docx?|pp[ts][xm]?|od[tsp]|xls[xmb]?|epub|rtf|md|csv|tsv|parquet)$/i;
const IMAGE = /\.(pdf|png|jpe?g|gif|webp|bmp|tiff?)$/i;
const HTML = new RegExp(String.raw`\.x?html?${PACKED}`, "i");

function traitsOf(names: string[], isMapping: boolean): Traits {
  const hasTables = names.some((name) => TABLE.test(name));
  return {
    hasFiles: names.length > 0,
    isMapping,
    hasTables,
    isOneTable: hasTables && !isMapping,
    hasHistory: false,
    hasPages: names.some((name) => PAGED.test(name)),
    mayHoldLogs: names.length === 0 || names.some((name) => !NO_LOG.test(name)),
    hasImages: names.some((name) => IMAGE.test(name)),
    hasHtml: names.some((name) => HTML.test(name)),
  };
}

export function traitsOfInput(input: Input): Traits {
  const names = input.kind === "value" ? [] : input.files.map(({ name }) => name);
  const isMapping = input.kind === "mapping";
  return { ...traitsOf(names, isMapping), hasHistory: isMapping && input.isInRepository };
}

/** For what a parent packed: see `pack` in repl/inputs.py. */
export function traitsOfPacked(packed: string | string[], { hasHistory = false }: Traits): Traits {
  if (typeof packed !== "string") return traitsOf([], false);
  if (packed.startsWith("path:")) return traitsOf([packed], false);
  if (!packed.startsWith("files:")) return traitsOf([], false);
  const entries: unknown[][] = JSON.parse(packed.slice("files:".length));
  return { ...traitsOf(entries.map(([, name]) => String(name)), true), hasHistory };
}
