/**
 * The input's files, as every helper sees them.
 * @module
 */

import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { fileWant } from "../core/gaps.ts";
import {
  type Conversion,
  FILE_CHANGED,
  type FileInput,
  type ImageName,
  type Input,
  type InputFile,
  type SourceFile,
} from "../core/input.ts";
import type { Image } from "../core/model.ts";
import type { AgentScope } from "../core/operations/operation.ts";
import type { JsonText } from "../core/repl.ts";
import { isUnchangedAt } from "../os/fingerprint.ts";
import { type Content, Contents, type Unread } from "./contents.ts";
import { Converter } from "./converter.ts";
import { flawedPages } from "./readers/pdf/flaws.ts";

export interface Findings {
  json: JsonText;
  /** The files that it rests on. */
  used: number[];
  /** Those among them that are known to be text, and were read to their ends. */
  whole: number[];
  unread: Unread;
  /** What the model must know to read it rightly. */
  notes: string[];
}

export class Catalog implements Disposable {
  readonly files: InputFile[];
  readonly sources: SourceFile[];
  readonly contents: Contents;
  readonly #input: Partial<FileInput>;
  readonly #converter: Converter;
  #sourcesByPath?: Map<string, SourceFile>;
  /** For each PDF, the pages whose text is missing and that no model has looked at. */
  readonly #unseen = new Map<number, Promise<Set<number> | null>>();
  readonly #seenWhole = new Set<number>();

  /** `fail` ends the run, for trouble that is no one file's, such as a full disk. */
  constructor(input: Input, folder: string, private readonly fail: (error: unknown) => void) {
    const { files = [], sources = [], converted = "" } = this.#input = input as Partial<FileInput>;
    [this.files, this.sources] = [files, sources];
    this.contents = new Contents(
      { files, converted, convert: (file) => this.convert(file) },
      folder,
    );
    const { signal } = new AbortController();
    this.#converter = new Converter({ folder, progress() {}, signal });
  }

  nameOf(file: number): string {
    if (!this.files[file]) throw new Error("There is no such input file");
    return this.files[file].name;
  }

  /** Ask after a file has been read. Only the user's own files can change, not an archive's members. */
  hasChanged(file: number): boolean {
    this.#sourcesByPath ??= new Map(this.sources.map((source) => [source.path, source]));
    const source = this.#sourcesByPath.get(this.files[file]!.path);
    return source !== undefined && !isUnchangedAt(source.path, source);
  }

  async convert(file: number): Promise<Conversion> {
    const conversion = await this.#input.convert!(file).catch((error) => {
      this.fail(error);
      throw error;
    });
    return this.#seenWhole.has(file) ? { ...conversion, missing: undefined } : conversion;
  }

  async open(file: number): Promise<Content> {
    const unread: Unread = [];
    const [content] = await this.contents.checked([file], unread);
    if (!content) throw new Error(`${this.nameOf(file)}: ${unread[0]!.problem}.`);
    return content;
  }

  /** Opens and closes the gaps of the files, and passes on the notes. */
  settle({ json, used, whole, unread, notes }: Findings, scope: AgentScope): JsonText {
    const { run: { gaps }, agent: { place: { run_id } } } = scope;
    const changed = used.filter((file) => this.hasChanged(file)).map((file) => ({
      file,
      problem: FILE_CHANGED,
    }));
    for (const file of whole) gaps.supply(run_id, fileWant(this.nameOf(file)));
    for (const { file, problem } of [...unread, ...changed]) {
      gaps.open(run_id, fileWant(this.nameOf(file)), { reason: problem });
    }
    for (const note of notes) scope.warn(`Note: ${note}.`);
    return json;
  }

  async htmlText(html: string): Promise<string> {
    return (await this.#converter.run("htmlText", { name: "HTML", path: "", size: 0, html })).value;
  }

  async image({ name, page }: ImageName): Promise<Image> {
    const number = this.files.findIndex((file) => file.name === name);
    try {
      if (number < 0) throw new Error("there is no such input");
      const { value } = await this.#converter.run("image", { ...this.files[number]!, page });
      if (this.hasChanged(number)) throw new Error(FILE_CHANGED);
      return value;
    } catch (cause) {
      throw new Error(`${name} cannot be shown: ${messageOf(cause)}`, { cause });
    }
  }

  /**
   * Notes that a model has looked at a page, which may make up for all that its file lacks.
   */
  async noteSeen({ name, page }: ImageName, { run, agent }: AgentScope): Promise<void> {
    const number = this.files.findIndex((file) => file.name === name);
    if (number < 0 || page === null) return;
    const unseen = await this.#unseen.getOrInsertComputed(number, () => this.#flawedPages(number));
    unseen?.delete(page);
    if (unseen?.size !== 0) return;
    this.#seenWhole.add(number);
    run.gaps.supply(agent.place.run_id, fileWant(name));
  }

  [Symbol.dispose](): void {
    this.#converter.close();
  }

  async #flawedPages(number: number): Promise<Set<number> | null> {
    const conversion = await this.convert(number);
    if ("problem" in conversion || !conversion.missing) return null;
    const text = await Deno.readTextFile(join(this.#input.converted!, `${number}`));
    return flawedPages(text, conversion.missing);
  }
}
