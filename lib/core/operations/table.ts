/**
 * All that Python can ask of the outside, by the `type` of its request.
 * @module
 */

import { z } from "zod";
import { ask } from "./ask.ts";
import { chart } from "./chart.ts";
import { cite } from "./cite.ts";
import { convert } from "./convert.ts";
import { ENGINE_OPERATIONS } from "./engines.ts";
import { estimate } from "./estimate.ts";
import { history } from "./history.ts";
import { html } from "./html.ts";
import { map } from "./map.ts";
import { Mistake, type Operation } from "./operation.ts";
import { groupBlock, mergeBlocks } from "./patterns.ts";
import { batchPrice, mapPrice } from "./price_check.ts";
import { query } from "./query.ts";
import { savedMap } from "./saved_map.ts";
import { tool } from "./tool.ts";

const OPERATIONS = new Map<unknown, Operation<unknown>>(
  Object.entries({
    ask,
    batch_price: batchPrice,
    chart,
    cite,
    convert,
    estimate,
    group_block: groupBlock,
    history,
    html,
    map,
    map_price: mapPrice,
    merge_blocks: mergeBlocks,
    query,
    saved_map: savedMap,
    tool,
    ...ENGINE_OPERATIONS,
  }),
);

export function parseRequest(
  untrusted: unknown,
): { type: string; operation: Operation<unknown>; request: unknown } {
  const { type } = Object(untrusted);
  const operation = OPERATIONS.get(type);
  if (!operation) throw new Mistake("There is no such request");
  const { data: request, error } = operation.schema.safeParse(untrusted);
  if (error) throw new Mistake(z.prettifyError(error));
  return { type, operation, request };
}
