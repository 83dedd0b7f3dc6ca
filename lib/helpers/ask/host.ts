/**
 * `llm_ask`: one completion with no REPL, as text or as a value that meets a schema. It may show
 * the model pictures and pages of the input.
 * @module
 */

import { z } from "zod";
import type { Recorded } from "../../core/calls/ledger.ts";
import { Slots } from "../../core/calls/slots.ts";
import { messageOf } from "../../core/errors.ts";
import type { Image } from "../../core/model.ts";
import { paragraphs, promptsIn } from "../../core/prompts.ts";
import type { JsonText } from "../../core/repl.ts";
import type { Run } from "../../core/run.ts";
import { readValue } from "../../core/value_text.ts";
import { digestOf } from "../../core/operations/keys.ts";
import {
  defineOperation,
  Mistake,
  type Operations,
  type Scope,
} from "../../core/operations/operation.ts";
import type { Catalog } from "../../files/catalog.ts";
import type { HelperSetup } from "../setup.ts";
import { batchPrice } from "./batch.ts";
import { checkOfRequest } from "../../core/operations/schemas.ts";
import prompts from "./prompt.md" with { type: "text" };

const prompt = promptsIn(prompts);

const SCHEMA_TRIES = 3;
const MAX_IMAGES = 20;
/** A batch may ask about every page of a long scan, and each call holds its images until it ends. */
const imageSlots = new WeakMap<Run, Slots>();

const schema = z.object({
  prompt: z.string().min(1, "The prompt is empty"),
  schema: z.string().nullable(),
  images: z.array(z.object({ name: z.string(), page: z.int().positive().nullable() }))
    .max(MAX_IMAGES, `One call takes at most ${MAX_IMAGES} images`).default([]),
});
type Request = z.output<typeof schema>;
type Asking = { request: Request; scope: Scope; catalog: Catalog };

export default function operations({ catalog }: HelperSetup): Operations {
  const ask = defineOperation({
    schema,
    identity: (request) => [questionOf(request), ...imageKeys(request)],
    want: (request) => ({ kind: "call", subject: digestOf(request.prompt, ...imageKeys(request)) }),
    variant: ({ schema }) => `${schema}`,
    async run(request, scope) {
      const asking = { request, scope, catalog };
      using _slot = request.images.length > 0 ? await imageSlot(scope) : undefined;
      const result = request.schema === null
        ? JSON.stringify(await textOfReply(request.prompt, scope.key, asking))
        : await askForValue(request.schema, asking);
      for (const image of request.images) await catalog.noteSeen(image, scope);
      return result;
    },
  });
  return { ask, batch_price: batchPrice };
}

function imageKeys({ images }: Request): string[] {
  return images.map(({ name, page }) => `${page} ${name}`);
}

function imageSlot({ run, signal }: Scope): Promise<Disposable> {
  if (!run.sub.takesImages) throw new Mistake(`${run.sub.name} cannot be shown images`);
  return imageSlots.getOrInsertComputed(run, () => new Slots(2 * run.settings.max_concurrency))
    .take(signal);
}

/** A name that gives no image is the code's mistake, and leaves no call missing. */
function imagesOf({ request: { images }, scope: { signal }, catalog }: Asking): Promise<Image[]> {
  return Promise.all(images.map((image) => catalog.image(image))).catch((cause) => {
    signal.throwIfAborted();
    throw new Mistake(messageOf(cause), { cause });
  });
}

function questionOf({ prompt: text, schema }: Request): string {
  return paragraphs(text, schema && prompt("ask_schema", { schema }));
}

async function askForValue(schema: JsonText, asking: Asking): Promise<JsonText> {
  const { request, scope } = asking;
  const check = await checkOfRequest(schema, scope);
  let [text, key, tries] = [questionOf(request), scope.key, 0];
  while (true) {
    // A recorded reply uses up no try, so a resume has a new chance.
    if (!scope.run.ledger.results.has(key)) tries++;
    const reading = readValue(await textOfReply(text, key, asking), check);
    if ("json" in reading) return reading.json;
    const { fault } = reading;
    scope.emit({ event_type: "reply_refused", key, error: `It missed the schema: ${fault}` });
    if (tries === SCHEMA_TRIES) {
      throw new Error(`No reply met the schema in ${SCHEMA_TRIES} tries: ${fault}`);
    }
    text = paragraphs(questionOf(request), prompt("ask_again", { fault }));
    key = scope.nextKey("ask", text, ...imageKeys(request));
  }
}

async function textOfReply(
  text: string,
  key: string,
  asking: Asking,
): Promise<string> {
  const { scope } = asking;
  const reply: Recorded = scope.run.ledger.results.get(key) ??
    await scope.complete(text, { key, kind: "ask", images: await imagesOf(asking) });
  if (!reply.truncated) return reply.text;
  throw new Error("The reply was cut off at the model's output limit. Ask for less in each call.");
}
