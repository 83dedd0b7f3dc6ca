/**
 * Converts each file once, when it is first asked for. Once files are asked for in order, as a loop
 * does, the next ones are converted ahead on the other cores.
 * @module
 */

import { statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { excerpt } from "../core/text.ts";
import { type Converter, MAX_WORKERS, type Urgency } from "./converter.ts";
import type { DocumentCache } from "./document_cache.ts";
import { FILE_CHANGED, type InputFile, type OpenFile } from "./file.ts";
import { diskFull, isDiskFull } from "./limits.ts";
import type { Converted } from "./readers/file.ts";

/** What a conversion adds to an open file, or why the file could not be read at all. */
export type Conversion =
  | Partial<Pick<OpenFile, "path" | "end" | "pages">> & Omit<Converted, "pages">
  | { problem: string };

const MAX_PROBLEM_LENGTH = 300;
/** Enough to keep every core busy while the loop waits for one long document. */
const MAX_AHEAD = 8 * MAX_WORKERS;
/**
 * Documents are converted unasked if they are this share of the input's bytes. A few documents in a
 * code base are seldom what the question is about.
 */
const MIN_DOCUMENT_SHARE = 0.5;
const MAX_UNASKED = 1000;

interface Started extends Urgency {
  result: Promise<Conversion>;
}

export class Conversions {
  readonly #started = new Map<number, Started>();
  #cache: Promise<DocumentCache> | undefined;
  #latest = Infinity;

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
    if (file > this.#latest && this.files[file]!.converts) this.#startAfter(file);
    this.#latest = file;
    return started.result;
  }

  /**
   * Converts documents before code asks for them. The largest start first, or they would finish
   * last.
   */
  startDocuments(): void {
    const documents = [...this.files.entries()].filter(([, { format }]) => format.readers);
    const sizeOf = (sum: number, { size }: InputFile): number => sum + size;
    const share = documents.map(([, file]) => file).reduce(sizeOf, 0) /
      this.files.reduce(sizeOf, 0);
    if (share < MIN_DOCUMENT_SHARE) return;
    const first = documents.slice(0, MAX_UNASKED).sort(([, a], [, b]) => b.size - a.size);
    for (const [file] of first) this.#start(file);
  }

  /**
   * Converts the next files of the same kind only, since a loop over logs has no use for the PDFs
   * among them.
   */
  #startAfter(file: number): void {
    const { loadsAs } = this.files[file]!.format;
    for (let next = file + 1, left = MAX_AHEAD; left > 0 && next < this.files.length; next++) {
      if (!this.files[next]!.converts || this.files[next]!.format.loadsAs !== loadsAs) continue;
      this.#start(next);
      left--;
    }
  }

  #start(file: number): Started {
    return this.#started.getOrInsertComputed(file, () => {
      const urgency = { isAwaited: false };
      const result = this.#convert(file, urgency).catch((error) => {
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
    const { key, entry } = await cache?.find(file) ?? {};
    if (entry) {
      const [converted, files] = entry;
      this.converter.prepare();
      for (const [suffix, bytes] of files) {
        Deno.writeFileSync(target + suffix, bytes, { mode: 0o600 });
      }
      return converted;
    }

    const job = { ...file, target, encoding: this.settings.encoding };
    const converted = await this.converter.run("convert", job, urgency);
    // Text from other bytes than the ones that were hashed must not be kept under their key.
    const isSame = statSync(file.path, { throwIfNoEntry: false })?.ctimeMs === before.ctimeMs;
    if (cache && key && isSame && converted.pages) {
      await cache.keep(key, converted, target);
    }
    return converted;
  }

  #openCache(): Promise<DocumentCache> | undefined {
    if (!this.settings.cache) return;
    return this.#cache ??= import("./document_cache.ts").then((each) => new each.DocumentCache());
  }
}
