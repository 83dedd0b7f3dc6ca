/**
 * `cite`: finds a quote in the input, and gives its marker. The numbers are the run's, so a child's
 * markers hold in its parent, and a replay gets the same ones again.
 * @module
 */

import { z } from "zod";
import { defineOperation } from "./operation.ts";

const MAX_QUOTE_LENGTH = 4000;
const count = z.int().nonnegative();

export const cite = defineOperation({
  schema: z.object({
    quote: z.string().regex(/\S/, "The quote is empty")
      .max(MAX_QUOTE_LENGTH, "The quote is too long: cite the words that matter"),
    /** Null is all the run's files. */
    files: z.array(count).nullable(),
    name: z.string().nullable(),
    line: count.nullable(),
    seenPages: z.array(z.tuple([count, count])),
  }),
  identity: () => [],
  async run(request, { run, signal, emit }) {
    const passage = run.mask.hide(await run.files.findQuote(request, signal));
    const { citations } = run.ledger;
    const { file, line, quote } = passage;
    let citation = citations.find((old) =>
      old.file === file && old.line === line && old.quote === quote
    );
    if (!citation) {
      citation = { n: ++run.ledger.lastMarker, ...passage };
      citations.push(citation);
      emit({ event_type: "citation", ...citation });
    }
    return `"[${citation.n}]"`;
  },
});
