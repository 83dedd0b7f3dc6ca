/**
 * Finds the host file that holds an input as the model sees it: converted, and no longer than it
 * was when it was selected.
 * @module
 */

import type { Buffer } from "node:buffer";
import { constants } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { HEAD_BYTES } from "./binary.ts";
import { FILE_CHANGED, type FileInput } from "../core/input.ts";
import { type Page, pagesOf } from "./places.ts";
import { readAt, type Span } from "./spans.ts";

export interface Content extends Span {
  file: number;
  name: string;
  /** It is the user's own file, which may grow, and may not be UTF-8. */
  isOriginal: boolean;
}

export type Unread = { file: number; problem: string }[];

export class Contents {
  readonly #input: Pick<FileInput, "files" | "converted" | "convert">;
  readonly #folder: string;
  /** What stands in for a file that has grown, or has turned out to need converting. */
  readonly #replaced = new Map<number, Promise<Content | string>>();
  readonly #pages = new Map<number, Page[]>();

  constructor(input: Pick<FileInput, "files" | "converted" | "convert">, folder: string) {
    this.#input = input;
    this.#folder = folder;
  }

  /** Touches no plain file, so that it is quick for very many. Those that fail go to `unread`. */
  async of(files: number[], unread: Unread): Promise<Content[]> {
    const found = files.map((file) => {
      if (!this.#input.files[file]) throw new Error("There is no such input file");
      const { name, path, size, converts } = this.#input.files[file];
      const original = { file, name, path, start: 0, end: size, isOriginal: true };
      return this.#replaced.get(file) ?? (converts ? this.#converted(original, unread) : original);
    });
    const contents: Content[] = [];
    for (const [n, content] of (await Promise.all(found)).entries()) {
      if (typeof content === "string") unread.push({ file: files[n]!, problem: content });
      else contents.push(content);
    }
    return contents;
  }

  /** As `of`, and each is ready to be read to its end. */
  async checked(files: number[], unread: Unread): Promise<Content[]> {
    for (const content of await this.of(files, [])) this.inspect(content);
    return await this.of(files, unread);
  }

  /** The first bytes. Null if the file cannot be read as it is: ask `of` for it again. */
  inspect(content: Content): Buffer | null {
    const replace = (replacement: Promise<Content | string>): null => {
      this.#replaced.set(content.file, replacement);
      return null;
    };
    try {
      using file = Deno.openSync(content.path);
      const head = readAt(file, 0, Math.min(content.end, HEAD_BYTES));
      if (!content.isOriginal) return head;
      // A file that starts with a UTF-16 mark is converted once, and may turn out to be binary.
      if (/^(fffe|feff)/.test(head.toString("hex", 0, 2)) && !this.#replaced.has(content.file)) {
        return replace(this.#converted(content, []));
      }
      const size = file.seekSync(0, Deno.SeekMode.End);
      if (size < content.end) return replace(Promise.resolve(FILE_CHANGED));
      return size > content.end ? replace(this.#copy(content)) : head;
    } catch {
      return replace(Promise.resolve(FILE_CHANGED));
    }
  }

  pagesOf(content: Content): Page[] {
    if (this.#input.files[content.file]!.format !== "document") return [];
    return this.#pages.getOrInsertComputed(content.file, () => pagesOf(content));
  }

  async #converted(original: Content, unread: Unread): Promise<Content | string> {
    const { file } = original;
    const conversion = await this.#input.convert(file);
    if ("problem" in conversion) return conversion.problem;
    if (conversion.missing) unread.push({ file, problem: conversion.missing });
    if (!conversion.changed) return original;
    const path = join(this.#input.converted, `${file}`);
    return { ...original, path, end: Deno.statSync(path).size, isOriginal: false };
  }

  /** The engines read a file to its end, so they get a copy of one that is still being written. */
  async #copy(original: Content): Promise<Content | string> {
    const path = join(this.#folder, `grown-${crypto.randomUUID()}`);
    try {
      await copyFile(original.path, path, constants.COPYFILE_FICLONE);
      await Deno.chmod(path, 0o600);
      await Deno.truncate(path, original.end);
    } catch {
      return "it has grown since the run began, and the temp folder has no room for a copy";
    }
    return { ...original, path, isOriginal: false };
  }
}
