/**
 * Converts each file once, when it is first asked for. Once files are asked for in order, as a loop
 * does, the next ones are converted ahead on the other cores.
 * @module
 */

import { statSync } from "node:fs";
import { join } from "node:path";
import { Slots } from "../core/calls/slots.ts";
import { messageOf } from "../core/errors.ts";
import { excerpt } from "../core/text.ts";
import { type Converter, MAX_WORKERS, type Urgency } from "./converter.ts";
import type { DocumentCache } from "./document_cache.ts";
import { FILE_CHANGED, type InputFile, type OpenFile } from "./file.ts";
import { diskFull, DiskFullError, isDiskFull } from "./limits.ts";
import type { Converted } from "./readers/file.ts";

/** What a conversion adds to an open file, or why the file could not be read at all. */
export type Conversion =
  | Partial<Pick<OpenFile, "path" | "end" | "pages">> & Omit<Converted, "pages">
  | { problem: string };

const MAX_PROBLEM_LENGTH = 300;
/** Enough to keep every core busy while the loop waits for one long document. */
const MAX_AHEAD = 8 * MAX_WORKERS;

interface Started extends Urgency {
  result: Promise<Conversion>;
}

export class Conversions {
  readonly #started = new Map<number, Started>();
  /** The launcher's own writes to the temp folder and the cache. */
  readonly #writes = new Set<Promise<unknown>>();
  /** A search asks for thousands of documents at once, and each look-up holds a file open. */
  readonly #lookUps = new Slots(4);
  #cache: Promise<DocumentCache> | undefined;
  #latest = Infinity;
  #ahead = 0;

  constructor(
    private readonly files: InputFile[],
    readonly converter: Converter,
    private readonly settings: { encoding: string; cache: boolean },
  ) {}

  /** Rejects only if the run cannot go on. */
  convert(file: number): Promise<Conversion> {
    const started = this.#start(file);
    if (started.isAwaited) return started.result;
    started.isAwaited = true;
    this.#ahead = file > this.#latest ? Math.min(2 * this.#ahead + MAX_WORKERS, MAX_AHEAD) : 0;
    this.#latest = file;
    if (this.files[file]!.converts) this.#startAfter(file);
    return started.result;
  }

  /** Drops the work that was begun ahead. Nothing is written once this has settled. */
  async close(): Promise<void> {
    this.converter.close();
    await Promise.allSettled(this.#writes);
  }

  /** Only files of the same kind, since a loop over logs has no use for the PDFs among them. */
  #startAfter(file: number): void {
    const { loadsAs } = this.files[file]!.format;
    for (let next = file + 1, left = this.#ahead; left > 0 && next < this.files.length; next++) {
      if (!this.files[next]!.converts || this.files[next]!.format.loadsAs !== loadsAs) continue;
      this.#start(next);
      left--;
    }
  }

  #start(file: number): Started {
    return this.#started.getOrInsertComputed(file, () => {
      const urgency = { isAwaited: false };
      const result = this.#convert(file, urgency).catch((error) => {
        if (error instanceof DiskFullError) throw error;
        if (isDiskFull(error)) throw diskFull(this.files[file]!.name, this.converter.folder);
        return { problem: excerpt(messageOf(error), MAX_PROBLEM_LENGTH) };
      });
      // A failure matters only if the file is asked for.
      result.catch(() => {});
      return Object.assign(urgency, { result });
    });
  }

  async #convert(number: number, urgency: Urgency): Promise<Conversion> {
    const file = this.files[number]!;
    const target = join(this.converter.folder, `${number}`);
    const { pages = [], ...converted } = await this.#write(file, target, urgency);
    if (!converted.isConverted) return converted;
    const placed = pages.map(({ cells, ...page }, index) => ({
      ...page,
      path: target,
      cells: cells && { ...cells, path: `${target}.${index + 1}` },
    }));
    return { ...converted, path: target, end: statSync(target).size, pages: placed };
  }

  async #write(file: InputFile, target: string, urgency: Urgency): Promise<Converted> {
    const before = statSync(file.path, { throwIfNoEntry: false });
    if (!before || before.size < file.size) throw new Error(FILE_CHANGED);

    const cache = file.format.readers && !file.format.isQuick ? await this.#openCache() : undefined;
    const { key, cached } = cache ? await this.#lookUp(cache, file, target) : {};
    if (cached) return cached;

    const job = { ...file, target, encoding: this.settings.encoding };
    const converted = await this.converter.run("convert", job, urgency);
    // Text from other bytes than the ones that were hashed must not be kept under their key.
    const isSame = statSync(file.path, { throwIfNoEntry: false })?.ctimeMs === before.ctimeMs;
    if (cache && key && isSame && converted.pages) {
      await this.#track(cache.keep(key, converted, target));
    }
    return converted;
  }

  async #lookUp(
    cache: DocumentCache,
    file: InputFile,
    target: string,
  ): Promise<{ key: string; cached?: Converted }> {
    using _slot = await this.#lookUps.take(new AbortController().signal);
    this.converter.prepare();
    const key = await cache.keyOf(file);
    this.converter.prepare();
    return { key, cached: await this.#track(cache.restore(key, target)) };
  }

  #openCache(): Promise<DocumentCache> | undefined {
    if (!this.settings.cache) return;
    return this.#cache ??= import("./document_cache.ts").then((each) => new each.DocumentCache());
  }

  #track<T>(write: Promise<T>): Promise<T> {
    this.#writes.add(write);
    return write.finally(() => this.#writes.delete(write));
  }
}
