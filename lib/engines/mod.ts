/**
 * Search and SQL over a run's files, by native programs. Each engine loads on first use, so a run
 * that asks for neither pays nothing.
 * @module
 */

import type {
  Engines,
  Findings,
  QuoteRequest,
  SearchRequest,
  SqlRequest,
} from "../core/engines.ts";
import type { JsonText } from "../core/repl.ts";
import type { Passage } from "../core/sources.ts";
import { countOf } from "../core/text.ts";
import { type Content, Contents, type Unread } from "./contents.ts";
import { type EngineSetup, MAX_ANSWER_BYTES } from "./job.ts";
import { readSpan } from "./spans.ts";
import type { Sql } from "./sql.ts";
import { tableFormatOf } from "./tables/formats.ts";

export class NativeEngines implements Engines, AsyncDisposable {
  readonly #setup: EngineSetup;
  readonly #contents: Contents;
  #sql: Promise<Sql> | undefined;

  constructor(setup: EngineSetup) {
    this.#setup = setup;
    this.#contents = new Contents(setup.input, setup.folder);
  }

  async prepare({ files }: { files: number[] }): Promise<void> {
    await this.#contents.of(files, []);
  }

  async search(request: SearchRequest, signal: AbortSignal): Promise<Findings> {
    const { search } = await import("./search/search.ts");
    return await search(request, this.#setup, this.#contents, signal);
  }

  async findQuote(request: QuoteRequest, signal: AbortSignal): Promise<Passage> {
    const { findQuote } = await import("./quotes.ts");
    return await findQuote(request, this.#setup, this.#contents, signal);
  }

  async tablesOf({ query }: { query: string }, signal: AbortSignal): Promise<JsonText> {
    return await (await this.#startSql()).tablesOf(query, signal);
  }

  async sql(request: SqlRequest, signal: AbortSignal): Promise<Findings> {
    return await (await this.#startSql()).run(request, signal);
  }

  async page({ file, page: wanted }: { file: number; page: number | string }): Promise<Findings> {
    const content = await this.#open(file);
    const pages = this.#contents.pagesOf(content);
    if (pages.length === 0) throw new Error(`${content.name} has no pages; use search().`);
    const page = pages.find(({ number, name }) => number === wanted || name === wanted);
    if (!page) {
      const names = pages.flatMap(({ name }) => name ?? []).join(", ");
      const known = names ? `the sheets ${names}` : `${countOf(pages.length, "page")}, from 1`;
      throw new Error(`${content.name} has no page ${JSON.stringify(wanted)}: it has ${known}.`);
    }
    if (page.end - page.start > MAX_ANSWER_BYTES) {
      throw new Error("That sheet is too large to return; use sql() or search().");
    }
    const json = JSON.stringify(readSpan(page).replace(/\n$/, ""));
    return { json, used: [file], whole: [], unread: [], notes: [] };
  }

  async outline({ file }: { file: number }, signal: AbortSignal): Promise<JsonText> {
    const { outlineOfParquet, outlinesOf } = await import("./outline.ts");
    const content = await this.#open(file);
    const format = tableFormatOf(this.#setup.input.files[file]!);
    if (format === "parquet") {
      const tables = [{ name: "t", files: [file], sheet: null, isGlob: false }];
      const { json } = await this.sql({ query: "DESCRIBE t", tables }, signal);
      return JSON.stringify([outlineOfParquet(JSON.parse(json))]);
    }
    return JSON.stringify(outlinesOf(content, this.#contents.pagesOf(content)));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await (await this.#sql)?.[Symbol.asyncDispose]();
  }

  async #open(file: number): Promise<Content> {
    const unread: Unread = [];
    const [content] = await this.#contents.checked([file], unread);
    if (!content) throw new Error(`${this.#setup.input.files[file]!.name}: ${unread[0]!.problem}.`);
    return content;
  }

  #startSql(): Promise<Sql> {
    return this.#sql ??= import("./sql.ts").then(({ Sql }) => new Sql(this.#setup, this.#contents));
  }
}
