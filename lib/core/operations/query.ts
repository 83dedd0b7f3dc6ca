/**
 * What a parent may give to a child.
 * @module
 */

import type { RequestOf } from "../requests.ts";
import type { Assignment, LoopSettings, Tools } from "../run.ts";

/** Throws the Python error that the parent sees. */
export function checkHandover(
  parent: Assignment,
  { context, parentSize }: RequestOf<"query">,
  settings: LoopSettings,
): void {
  if (parent.place.depth >= settings.max_depth) {
    throw new Error("llm_query is not available at this depth (max_depth). Use llm_ask or code.");
  }
  const isLarge = Math.min(context.length, parentSize) >= settings.compression_min_chars;
  const isMost = context.length >= parentSize * settings.compression_ratio;
  if (settings.enable_compression_guard && isLarge && isMost) {
    throw new Error(
      "DELEGATION_REJECTED: that is most of your own context, so the child would face the same " +
        "task. Filter or split it first, or use llm_ask or llm_map.",
    );
  }
}

/** A child never gets more than its parent had. */
export function toolsGranted(tools: Tools, { grant }: RequestOf<"query">): Tools {
  const servers = grant.servers.map((name) => `mcp:${name}`);
  const unknown = servers.find((name) => !tools.has(name));
  if (unknown) throw new Error(`You have no server ${unknown} to give to a child`);
  const names = ["http", ...servers, ...grant.functions.map((name) => `function:${name}`)];
  return new Map([...tools].filter(([name]) => names.includes(name)));
}
