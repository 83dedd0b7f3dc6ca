/**
 * `cite`: finds a quote in the input, and gives its marker. The numbers are the run's, so a child's
 * markers hold in its parent, and a replay gets the same ones again.
 * @module
 */

import { z } from "zod";
import type { JsonText } from "../../core/repl.ts";
import { type Passage, stringsIn } from "../../core/sources.ts";
import { excerpt } from "../../core/text.ts";
import { defineOperation, type Operations, type Scope } from "../../core/operations/operation.ts";
import { type HelperSetup, withinTime } from "../setup.ts";
import { NotFound, QuoteFinder } from "./places.ts";
import { quoteMatcher } from "./quote.ts";

const MAX_QUOTE_LENGTH = 4000;
const MOST_NAMED = 10;
const count = z.int().nonnegative();

const schema = z.object({
  quote: z.string().regex(/\S/, "The quote is empty")
    .max(MAX_QUOTE_LENGTH, "The quote is too long: cite the words that matter"),
  /** Null is all the run's files. */
  files: z.array(count).nullable(),
  name: z.string().nullable(),
  line: count.nullable(),
  page: count.nullable(),
  isHit: z.boolean(),
  shown: z.array(z.object({
    file: z.string(),
    page: z.union([z.int(), z.string()]).optional(),
    lines: z.tuple([z.int(), z.int()]).optional(),
  })),
});

export default function operations(setup: HelperSetup): Operations {
  const refused = new Set<string>();

  /** Code can catch a refusal, and write the quote all the same. */
  function nameRefusedQuotes(answer: JsonText): string[] {
    const texts = [...stringsIn(answer), ...setup.outputTexts()];
    return [...refused].filter((quote) => {
      const matcher = quoteMatcher(quote);
      return texts.some((text) => !matcher(text).next().done);
    }).slice(0, MOST_NAMED).map((quote) =>
      `The answer or one of its files has "${
        excerpt(quote, 160)
      }", which was not found in the input, so it is no quote`
    );
  }

  const cite = defineOperation({
    schema,
    async run(request, scope) {
      const { run, emit } = scope;
      const passage = run.mask.hide(
        await passageOf(request, setup, scope).catch((error) => {
          if (!(error instanceof NotFound)) throw error;
          refused.add(request.quote);
          run.answerChecks.add(nameRefusedQuotes);
          throw error;
        }),
      );
      refused.delete(request.quote);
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
  return { cite };
}

async function passageOf(
  { name, ...request }: z.output<typeof schema>,
  setup: HelperSetup,
  scope: Scope,
): Promise<Passage> {
  const { catalog, catalog: { files } } = setup;
  const among = request.files ??
    [...files.keys()].filter((file) => name === null || files[file]!.name === name);
  if (among.length === 0) {
    throw new Error(`cite works on input files, and there is no ${name ?? "such file"}`);
  }
  const opened = await Promise.all(among.map((file) => catalog.open(file)));
  const texts = await catalog.textsFor(opened, { text: request.quote });
  try {
    const passage = await withinTime(
      setup,
      scope.signal,
      (signal) => new QuoteFinder(setup, signal).find(request, texts),
    );
    catalog.account(texts.filter(({ name }) => name === passage.file), scope);
    return passage;
  } catch (error) {
    // The quote may lie in what could not be read.
    catalog.account(opened, scope);
    throw error;
  }
}
