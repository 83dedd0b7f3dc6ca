/**
 * Decides what is read of each document, round by round. A short one is read whole. A long one
 * starts from the passages that each field points to, and a field that they do not settle goes on.
 * @module
 */

import { Buffer } from "node:buffer";
import type { Forecast } from "../../core/calls/budget.ts";
import { endsRun } from "../../core/calls/calls.ts";
import { messageOf } from "../../core/errors.ts";
import { fieldItem } from "../../core/item_cache.ts";
import { Refusal, type Scope } from "../../core/operations/operation.ts";
import { BYTES_PER_TOKEN, estimateTokens, IMAGE_TOKENS } from "../../core/usage.ts";
import { ImageError } from "../../files/catalog.ts";
import { runPriced } from "../map/priced.ts";
import { MapResults } from "../map/results.ts";
import { linePattern, wrappedPattern } from "../search/pattern.ts";
import { Ripgrep } from "../search/ripgrep.ts";
import type { HelperSetup } from "../setup.ts";
import { type Field, type Finding, promptFor, read } from "./call.ts";
import type { DocumentFindings } from "./cells.ts";
import type { Document, Part, TextRange } from "./document.ts";
import { joined, passagesOf, rank, termsOf } from "./passages.ts";

/** In tokens: a document of this size is read whole at once, and is the most that a call holds. */
const SHORT_TOKENS = 20_000;
/** A document up to this size is read whole if its first passages hold nothing. */
const MEDIUM_TOKENS = 60_000;
/** For each round on a long document, which of a field's ranked passages it reads. */
const PASSAGE_ROUNDS: TextRange[] = [[0, 4], [4, 24]];
const PASSAGE_TOKENS = 400;
const REPLY_TOKENS_PER_FIELD = 25;
const MOST_MATCHES = 10_000;

/** One call. `name` is what the cache knows its findings by, and `part` is worked out when it is due. */
interface Task {
  document: Document;
  fields: Field[];
  name(field: Field): unknown;
  tokens(fields: Field[]): number;
  part(fields: Field[]): Part | Promise<Part>;
}

export class Rounds {
  /** The digests of the scans and pictures that gave no image. */
  readonly unshown = new Set<string>();
  readonly #readings = new Map<string, DocumentFindings>();
  readonly #results: Map<Field, MapResults<Field>>;
  readonly #partTokens: number;
  /** The most that the passages of one call may take. */
  readonly #passagesTokens: number;

  constructor(
    private readonly fields: Field[],
    private readonly setup: HelperSetup,
    private readonly scope: Scope,
  ) {
    this.#results = new Map(fields.map((field) => [field, new MapResults(field, scope)]));
    const room = Math.floor(scope.run.settings.max_prompt_tokens * 0.6);
    this.#partTokens = Math.min(SHORT_TOKENS, room);
    this.#passagesTokens = Math.min(2 * SHORT_TOKENS, room);
  }

  /** Documents with equal content share their findings. */
  readingOf({ digest }: Document, field: Field): DocumentFindings {
    return this.#readings.getOrInsertComputed(
      `${digest} ${field.name}`,
      () => ({ findings: [], unread: "" }),
    );
  }

  /** With `whole`, every document is read whole, however long. */
  async run(all: Document[], { whole }: { whole: boolean }): Promise<void> {
    const documents = [...new Map(all.map((document) => [document.digest, document])).values()];
    const { short = [], long = [] } = Object.groupBy(
      documents.filter(({ hasText }) => hasText),
      ({ tokens }) => whole || tokens <= this.#partTokens ? "short" : "long",
    );
    await this.#perform([
      ...short.flatMap((document) => this.#wholeTasks(document, this.fields)),
      ...long.map((document) => this.#passageTask(document, this.fields, 0)),
      ...documents.flatMap((document) =>
        this.scope.run.sub.takesImages ? this.#scanTasks(document) : []
      ),
    ]);

    const further = long.flatMap((document) => {
      const open = this.fields.filter((field) => {
        const { findings, failure } = this.readingOf(document, field);
        return !failure && findings.every(({ value }) => value === undefined);
      });
      const isMedium = document.tokens <= MEDIUM_TOKENS;
      this.#leaveUnread(
        document,
        this.fields.filter((field) => !(isMedium && open.includes(field))),
        "Only the passages that the field points to were read",
      );
      return isMedium ? this.#wholeTasks(document, open) : [this.#passageTask(document, open, 1)];
    });
    // What has been paid for is worth having without the rest.
    await this.#perform(further).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      for (const { document, fields } of further) {
        this.#leaveUnread(document, fields, "The budget did not cover reading further");
      }
    });
  }

  #leaveUnread(document: Document, fields: Field[], why: string): void {
    for (const field of fields) this.readingOf(document, field).unread = why;
  }

  #wholeTasks(document: Document, fields: Field[]): Task[] {
    return document.wholeParts(this.#partTokens).map((part, _, { length }) => ({
      document,
      fields,
      name: () => part,
      tokens: () => document.tokens / length,
      part: () => part,
    }));
  }

  #scanTasks(document: Document): Task[] {
    return document.scanParts().map((part) => ({
      document,
      fields: this.fields,
      name: () => part,
      tokens: () => IMAGE_TOKENS * ("pages" in part ? part.pages.length : 0),
      part: () => part,
    }));
  }

  #passageTask(document: Document, fields: Field[], round: number): Task {
    const [from, to] = PASSAGE_ROUNDS[round]!;
    // Many fields share what one call can hold.
    const countFor = ({ length }: Field[], bytesPerCharacter = 1): number => {
      const fitting = this.#passagesTokens / (PASSAGE_TOKENS * bytesPerCharacter * length);
      return Math.max(1, Math.min(to - from, Math.floor(fitting)));
    };
    return {
      document,
      fields,
      name: ({ pattern }) => [round, pattern],
      tokens: (fields) =>
        Math.min(document.tokens, countFor(fields) * fields.length * PASSAGE_TOKENS),
      part: async (fields) => {
        const text = document.text();
        const terms = fields.map(({ name, instruction }) =>
          termsOf(`${name} ${instruction.split("\n\n")[0]}`)
        );
        const passages = passagesOf(text, new Set(terms.flat()));
        // A document's start says what it is, and often its parties and its date.
        const chosen = passages.slice(0, round === 0 ? 2 : 1);
        const count = countFor(fields, Buffer.byteLength(text) / text.length);
        for (const [n, field] of fields.entries()) {
          const lines = await this.#linesMatching(field, document);
          chosen.push(
            ...rank(passages, { terms: terms[n]!, lines }).slice(from, from + count),
          );
        }
        return { ranges: joined(text, chosen.map(({ range }) => range)) };
      },
    };
  }

  async #linesMatching({ pattern }: Field, { file }: Document): Promise<number[]> {
    if (pattern === null) return [];
    const query = {
      ...(file.format.wrapsLines ? wrappedPattern : linePattern)(pattern),
      caseSensitive: false,
    };
    const found = await new Ripgrep(this.setup, query, this.scope.signal).find(
      [file],
      MOST_MATCHES,
    );
    return found.get(file)?.map(({ line }) => line) ?? [];
  }

  async #perform(tasks: Task[]): Promise<void> {
    const { scope, setup: { catalog } } = this;
    const itemOf = ({ document, name }: Task, field: Field): string =>
      fieldItem(field.name, document.digestOf(name(field)));
    const findingOf = (task: Task, field: Field): string | undefined =>
      this.#results.get(field)!.get(itemOf(task, field));
    for (const [field, results] of this.#results) {
      // The fields of a task share one reading of its part.
      const sizes = new Map(
        tasks.filter(({ fields }) => fields.includes(field)).map((task) => [
          itemOf(task, field),
          Math.ceil(task.tokens(task.fields) * BYTES_PER_TOKEN / task.fields.length),
        ]),
      );
      results.takeFromCache([...sizes.keys()], (item) => sizes.get(item)!);
    }
    const due = tasks.map((task) => ({
      ...task,
      fields: task.fields.filter((field) => !findingOf(task, field)),
    }))
      .filter(({ fields }) => fields.length > 0);

    await runPriced(due, {
      helper: "llm_extract",
      label: "documents",
      total: due.length,
      forecast,
      perform: async (task, advance) => {
        const { document, fields } = task;
        const keep = (field: Field, finding: Finding): void =>
          this.#results.get(field)!.add(new Map([[itemOf(task, field), JSON.stringify(finding)]]));
        try {
          await read({ document, fields, part: await task.part(fields) }, { scope, catalog }, keep);
        } catch (error) {
          if (endsRun(error) || scope.signal.aborted) throw error;
          if (error instanceof ImageError) this.unshown.add(document.digest);
          for (const field of fields.filter((field) => !findingOf(task, field))) {
            this.readingOf(document, field).failure = messageOf(error);
          }
        }
        advance(1);
      },
    }, scope);

    for (const task of tasks) {
      for (const field of task.fields) {
        const finding = findingOf(task, field);
        if (finding) this.readingOf(task.document, field).findings.push(JSON.parse(finding));
      }
    }
  }
}

function forecast(tasks: Task[]): Forecast {
  const sum = (sizeOf: (task: Task) => number): number =>
    tasks.reduce((all, task) => all + sizeOf(task), 0);
  return {
    calls: tasks.length,
    promptTokens: sum(({ tokens, fields }) =>
      tokens(fields) + estimateTokens(promptFor(fields, { pages: [] }, ""))
    ),
    completionTokens: sum(({ fields }) => REPLY_TOKENS_PER_FIELD * fields.length),
  };
}
