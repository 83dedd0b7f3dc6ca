/**
 * Converts each file once, when it is first asked for. Once files are asked for in order, as a loop
 * does, the next ones are converted ahead on the other cores.
 * @module
 */

import { statSync } from "node:fs";
import { join } from "node:path";
import { Slots } from "../core/calls/slots.ts";
import { messageOf } from "../core/errors.ts";
import { type Conversion, FILE_CHANGED, type InputFile } from "../core/input.ts";
import { excerpt } from "../core/text.ts";
import { type Converter, MAX_WORKERS, type Urgency } from "./converter.ts";
import type { DocumentCache } from "./document_cache.ts";
import { typeOf } from "./formats.ts";
import { diskFull, DiskFullError, isDiskFull } from "./limits.ts";

export const MAX_PROBLEM_LENGTH = 300;
/** Enough to keep every core busy while the loop waits for one long document. */
const MAX_AHEAD = 8 * MAX_WORKERS;

interface Started extends Urgency {
  result: Promise<Conversion>;
}

/** One mail is parsed in less time than its text could be looked up. */
function isWorthKeeping({ name, format }: InputFile): boolean {
  return format === "document" && typeOf(name).extension !== ".eml";
}

export class Conversions {
  readonly #files: InputFile[];
  readonly #converter: Converter;
  readonly #settings: { encoding: string; cache: boolean };
  readonly #started = new Map<number, Started>();
  /** The launcher's own writes to the temp folder and the cache. */
  readonly #writes = new Set<Promise<void>>();
  /** A search asks for thousands of documents at once, and each look-up holds a file open. */
  readonly #lookUps = new Slots(4);
  #cache: Promise<DocumentCache> | undefined;
  #latest = Infinity;
  #ahead = 0;

  constructor(
    files: InputFile[],
    converter: Converter,
    settings: { encoding: string; cache: boolean },
  ) {
    this.#files = files;
    this.#converter = converter;
    this.#settings = settings;
  }

  convert(file: number): Promise<Conversion> {
    const started = this.#start(file);
    if (started.isAwaited) return started.result;
    started.isAwaited = true;
    this.#ahead = file > this.#latest ? Math.min(2 * this.#ahead + MAX_WORKERS, MAX_AHEAD) : 0;
    this.#latest = file;
    if (this.#files[file]!.converts) this.#startAfter(file);
    return started.result;
  }

  /** Drops the work that was begun ahead. Nothing is written once this has settled. */
  async close(): Promise<void> {
    this.#converter.close();
    await Promise.allSettled(this.#writes);
  }

  /** Only files of the same kind, since a loop over logs has no use for the PDFs among them. */
  #startAfter(file: number): void {
    const { format } = this.#files[file]!;
    for (let next = file + 1, left = this.#ahead; left > 0 && next < this.#files.length; next++) {
      if (!this.#files[next]!.converts || this.#files[next]!.format !== format) continue;
      this.#start(next);
      left--;
    }
  }

  #start(file: number): Started {
    return this.#started.getOrInsertComputed(file, () => {
      const urgency = { isAwaited: false };
      const result = this.#convert(file, urgency).catch((error) => {
        if (error instanceof DiskFullError) throw error;
        if (isDiskFull(error)) throw diskFull(this.#files[file]!.name, this.#converter.folder);
        return { problem: excerpt(messageOf(error), MAX_PROBLEM_LENGTH) };
      });
      // A failure matters only if the file is asked for.
      result.catch(() => {});
      return Object.assign(urgency, { result });
    });
  }

  async #convert(number: number, urgency: Urgency): Promise<Conversion> {
    const file = this.#files[number]!;
    const target = join(this.#converter.folder, `${number}`);
    const before = statSync(file.path, { throwIfNoEntry: false });
    if (!before || before.size < file.size) throw new Error(FILE_CHANGED);

    const cache = isWorthKeeping(file) ? await this.#openCache() : undefined;
    const { key, cached } = cache ? await this.#lookUp(cache, file, target) : {};
    if (cached) return cached;

    const job = { ...file, target, encoding: this.#settings.encoding };
    const { value, missing } = await this.#converter.run("convert", job, urgency);
    // Text from other bytes than the ones that were hashed must not be kept under their key.
    const isSame = statSync(file.path, { throwIfNoEntry: false })?.ctimeMs === before.ctimeMs;
    if (cache && key && isSame && value.isDocument) {
      await this.#track(cache.write(key, target, missing));
    }
    return { changed: value.changed, missing, warning: value.warning };
  }

  /** Writes the file's text to `target` if the cache has it. */
  async #lookUp(
    cache: DocumentCache,
    file: InputFile,
    target: string,
  ): Promise<{ key?: string; cached?: Conversion }> {
    using _slot = await this.#lookUps.take(new AbortController().signal);
    this.#converter.prepare();
    const key = await cache.keyOf(file);
    const entry = await cache.read(key);
    if (!entry) return { key };
    this.#converter.prepare();
    await this.#track(Deno.writeFile(target, entry.text, { mode: 0o600 }));
    return { cached: { changed: true, missing: entry.missing } };
  }

  #openCache(): Promise<DocumentCache> | undefined {
    if (!this.#settings.cache) return;
    return this.#cache ??= import("./document_cache.ts").then((each) => new each.DocumentCache());
  }

  #track(write: Promise<void>): Promise<void> {
    this.#writes.add(write);
    return write.finally(() => this.#writes.delete(write));
  }
}
