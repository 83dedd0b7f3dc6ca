/**
 * All that Python can ask of the outside.
 * @module
 */

import { z } from "zod";

const jsonSchema = z.string().nullable();

export const hostRequestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ask"), prompt: z.string().min(1), schema: jsonSchema }),
  z.object({
    type: z.literal("query"),
    /** Packed by the parent's Python and opened by the child's. */
    context: z.string(),
    /** The parent's description of it, so that a child's first turn needs no sandbox. */
    look: z.string(),
    schema: jsonSchema,
    instruction: z.string().nullable(),
  }),
]);

export type HostRequest = z.infer<typeof hostRequestSchema>;
export type QueryRequest = Extract<HostRequest, { type: "query" }>;
