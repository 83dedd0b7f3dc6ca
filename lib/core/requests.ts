/**
 * All that Python can ask of the outside.
 * @module
 */

import { z } from "zod";

const jsonSchema = z.string().nullable();

const hostRequestSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("ask"),
    prompt: z.string().min(1, "The prompt is empty"),
    schema: jsonSchema,
  }),
  z.object({
    type: z.literal("query"),
    /** Packed by the parent's Python and opened by the child's. */
    context: z.string(),
    /** The parent's description of it, so that a child's first turn needs no sandbox. */
    look: z.string(),
    /** The characters of the parent's own context, roughly; 0 for files that it has not loaded. */
    parentSize: z.number(),
    schema: jsonSchema,
    instruction: z.string().nullable(),
    grant: z.object({
      functions: z.array(z.string()),
      sources: z.record(z.string(), z.string()),
      servers: z.array(z.string()),
    }),
  }),
  z.object({
    type: z.literal("map"),
    items: z.array(z.string()),
    instruction: z.string().min(1),
    schema: jsonSchema,
  }),
  /** `tool` is `http`, `function:NAME` or `mcp:SERVER`. */
  z.object({ type: z.literal("tool"), tool: z.string(), input: z.string() }),
]);

export type HostRequest = z.infer<typeof hostRequestSchema>;
export type RequestOf<Type extends HostRequest["type"]> = Extract<HostRequest, { type: Type }>;

export function parseRequest(untrusted: unknown): HostRequest {
  const { data, error } = hostRequestSchema.safeParse(untrusted);
  if (error) throw new Error(z.prettifyError(error));
  return data;
}
