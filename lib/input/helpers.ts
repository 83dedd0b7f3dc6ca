/**
 * The launcher's side of the REPL's helpers that work on inputs: `history`, `html_text` and the
 * images of `llm_ask`.
 * @module
 */

import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { History, HistoryQuery } from "../core/history.ts";
import { FILE_CHANGED, type FileInput, type ImageName } from "../core/input.ts";
import type { Image } from "../core/model.ts";
import { flawedPages } from "./convert/pdf/flaws.ts";
import { Converter } from "./converter.ts";

export interface HelperSetup
  extends Pick<FileInput, "files" | "sources" | "converted" | "convert"> {
  /** The run's temp folder. */
  folder: string;
  hasChanged(file: number): boolean;
}

export class InputHelpers implements Disposable {
  readonly #setup: HelperSetup;
  readonly #converter: Converter;
  readonly #numbers: Map<string, number>;
  /** For each PDF, the pages whose text is missing and that no model has looked at. */
  readonly #unseen = new Map<number, Promise<Set<number> | null>>();

  constructor(setup: HelperSetup) {
    this.#setup = setup;
    const { signal } = new AbortController();
    this.#converter = new Converter({ folder: setup.folder, progress() {}, signal });
    this.#numbers = new Map(setup.files.map(({ name }, number) => [name, number]));
  }

  async history(query: HistoryQuery & { files: number[] }, signal: AbortSignal): Promise<History> {
    const { files, sources, folder } = this.#setup;
    // What came out of an archive has no history, wherever the temp folder lies.
    const own = new Set(sources.map(({ path }) => path));
    const wanted = query.files.flatMap((file) => files[file] ?? []).filter(({ path }) =>
      own.has(path)
    );
    return await (await import("./history.ts")).historyOf(wanted, query, { folder, signal });
  }

  async htmlText(html: string): Promise<string> {
    return (await this.#converter.run("htmlText", { name: "HTML", path: "", size: 0, html })).value;
  }

  async image({ name, page }: ImageName): Promise<Image> {
    const number = this.#numbers.get(name);
    try {
      if (number === undefined) throw new Error("there is no such input");
      const { value } = await this.#converter.run("image", { ...this.#setup.files[number]!, page });
      if (this.#setup.hasChanged(number)) throw new Error(FILE_CHANGED);
      return value;
    } catch (cause) {
      throw new Error(`${name} cannot be shown: ${messageOf(cause)}`, { cause });
    }
  }

  /**
   * Notes that a model has looked at a page, and says whether nothing of its file is missing now.
   */
  async noteSeen({ name, page }: ImageName): Promise<boolean> {
    const number = this.#numbers.get(name);
    if (number === undefined || page === null) return false;
    const unseen = await this.#unseen.getOrInsertComputed(number, () => this.#flawedPages(number));
    unseen?.delete(page);
    return unseen?.size === 0;
  }

  [Symbol.dispose](): void {
    this.#converter.close();
  }

  async #flawedPages(number: number): Promise<Set<number> | null> {
    const conversion = await this.#setup.convert(number);
    if ("problem" in conversion || !conversion.missing) return null;
    const text = await Deno.readTextFile(join(this.#setup.converted, `${number}`));
    return flawedPages(text, conversion.missing);
  }
}
