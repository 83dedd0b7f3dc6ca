/**
 * All that Python can ask of the outside, by the `type` of its request.
 * @module
 */

import { z } from "zod";
import { ask } from "./ask.ts";
import { convert } from "./convert.ts";
import { ENGINE_OPERATIONS } from "./engines.ts";
import { map } from "./map.ts";
import { Mistake, type Operation } from "./operation.ts";
import { query } from "./query.ts";
import { tool } from "./tool.ts";

const OPERATIONS = new Map<unknown, Operation<unknown>>(
  Object.entries({ ask, convert, map, query, tool, ...ENGINE_OPERATIONS }),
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
