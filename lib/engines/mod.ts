/**
 * Search and SQL over a run's files, by native programs. Each engine loads on first use, so a run
 * that asks for neither pays nothing.
 * @module
 */

import type { JsonText } from "../core/repl.ts";
import { countOf } from "../core/text.ts";
import { type Content, Contents, type Unread } from "./contents.ts";
import { type Answer, type EngineSetup, MAX_ANSWER_BYTES } from "./job.ts";
import type { SearchRequest } from "./search/search.ts";
import { readSpan } from "./spans.ts";
import type { Sql, SqlRequest } from "./sql.ts";

export class NativeEngines implements AsyncDisposable {
  readonly #setup: EngineSetup;
  readonly #contents: Contents;
  #sql: Promise<Sql> | undefined;

  constructor(setup: EngineSetup) {
    this.#setup = setup;
    this.#contents = new Contents(setup.input, setup.folder);
  }

  async search(request: SearchRequest, signal: AbortSignal): Promise<Answer> {
    const { search } = await import("./search/search.ts");
    return await search(request, this.#setup, this.#contents, signal);
  }

  async tablesOf(query: string, signal: AbortSignal): Promise<JsonText> {
    return await (await this.#startSql()).tablesOf(query, signal);
  }

  async sql(request: SqlRequest, signal: AbortSignal): Promise<Answer> {
    return await (await this.#startSql()).run(request, signal);
  }

  /** A sheet can also be asked for by its name. */
  page(file: number, wanted: number | string): Promise<Answer> {
    return this.#fromFile(file, (content) => {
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
      return readSpan(page).replace(/\n$/, "");
    });
  }

  /** The columns of a delimited file, or of each sheet of a workbook. */
  async outline(file: number): Promise<Answer> {
    const { outlinesOf } = await import("./outline.ts");
    return await this.#fromFile(file, (text) => outlinesOf(text, this.#contents.pagesOf(text)));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await (await this.#sql)?.[Symbol.asyncDispose]();
  }

  async #fromFile(file: number, read: (content: Content) => unknown): Promise<Answer> {
    const unread: Unread = [];
    const [content] = await this.#contents.checked([file], unread);
    if (!content) {
      throw new Error(`${this.#setup.input.files[file]!.name}: ${unread[0]!.problem}.`);
    }
    return { json: JSON.stringify(read(content)), used: [file], unread: [], notes: [] };
  }

  #startSql(): Promise<Sql> {
    return this.#sql ??= import("./sql.ts").then(({ Sql }) => new Sql(this.#setup, this.#contents));
  }
}
