/**
 * The owner of the input's files during one question. Every route to a file leads through here, so
 * each gives the same account of it, and nothing else opens or closes a file's gap.
 * @module
 */

import { Buffer } from "node:buffer";
import { constants } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { Coverage } from "../core/coverage.ts";
import type { Gap, Want } from "../core/gaps.ts";
import type { SourceFile } from "../core/input.ts";
import type { Image } from "../core/model.ts";
import type { AgentScope } from "../core/operations/operation.ts";
import { growthAt } from "../os/fingerprint.ts";
import { Converter } from "./converter.ts";
import { escapesHiding, hasEscapes, holdsAny, withoutEscapes } from "./escapes.ts";
import { FILE_CHANGED, type InputFile, type OpenFile } from "./file.ts";
import type { FileInput, Input } from "./input.ts";
import { openFile, PARQUET, withoutText } from "./open.ts";
import { describeFlaws } from "./places.ts";

/** How a helper reads a file: only its facts, some of its text, all of it, or all of it as a table. */
export type Use = "none" | "part" | "text" | "table";

/** A picture among the input's files, or a page of a PDF. */
export interface ImageName {
  name: string;
  page: number | null;
}

/** A file gives no image. */
export class ImageError extends Error {}

const STILL_MISSING = "Note: a file that did not load stays a gap after search or sql. If the " +
  'answer rests on nothing that skipped it, call FINAL(value, despite="why").';
const MAX_WARNINGS = 5;
const MANY_FILES = 1000;
const SMALL_JSON_BYTES = 20e6;
const MAX_UNTOUCHED_NAMED = 100;

export class Catalog implements Disposable {
  readonly files: InputFile[];
  readonly sources: SourceFile[];
  /** Runs parsers of untrusted text away from the launcher's thread. */
  readonly converter: Converter;
  readonly #input?: FileInput;
  readonly #opened = new Map<number, Promise<OpenFile>>();
  readonly #unescaped = new WeakMap<OpenFile, Promise<OpenFile>>();
  /** Files that did not load, and whose gap closes once code reads them to their end. */
  readonly #recoverable = new Set<number>();
  /** By file, the pages that a model has seen as images. */
  readonly #seen = new Map<number, Set<number>>();
  /** The files that code has read, searched or queried. */
  readonly #used = new Set<number>();
  /** The size of each converted file's text. */
  readonly #textSizes = new Map<number, number>();
  /** The files that turned out to be JSON or binary, whatever their names say. */
  readonly #structured = new Set<number>();
  /** The size of an input that a program gave as a value. */
  readonly #valueBytes: number;
  readonly #isTextValue: boolean;
  #imageBytes = 0;
  #sourcesByPath?: Map<string, SourceFile>;

  /** `fail` ends the run, for trouble that is no one file's, such as a full disk. */
  constructor(
    input: Input,
    private readonly folder: string,
    private readonly fail: (error: unknown) => void,
  ) {
    this.#input = input.kind === "value" ? undefined : input;
    this.#valueBytes = input.kind === "value" ? Buffer.byteLength(input.json) : 0;
    this.#isTextValue = input.kind === "value" && input.json.startsWith('"');
    this.files = this.#input?.files ?? [];
    this.sources = this.#input?.sources ?? [];
    this.converter = this.#input?.conversions.converter ??
      new Converter({ folder, progress() {}, signal: new AbortController().signal });
  }

  /**
   * The file as it was when it was selected. A caller that uses its text must also call `account`.
   */
  async open(file: number): Promise<OpenFile> {
    const opened = await this.#openUnchecked(file);
    const growth = this.#growthOf(file);
    if (growth === null) return withoutText(opened, FILE_CHANGED);
    if (growth === 0 || opened.problem || opened.path !== this.files[file]!.path) return opened;
    const copy = this.#copy(opened);
    this.#opened.set(file, copy);
    return await copy;
  }

  /**
   * Gives the open files to `work`, and accounts for them even if it fails. If one grows or changes
   * meanwhile, the work is done again.
   */
  async read<T>(
    files: number[],
    { scope, use }: { scope: AgentScope; use: Use },
    work: (opened: OpenFile[]) => T | Promise<T>,
  ): Promise<T> {
    // Very many files are checked only after the work, which halves the calls to the system.
    for (let isChecked = files.length < MANY_FILES;; isChecked = true) {
      const opened = await Promise.all(
        files.map((file) => isChecked ? this.open(file) : this.#openUnchecked(file)),
      );
      const result = Promise.try(work, opened);
      const hasWorked = await result.then(() => true, () => false);
      if (opened.some((each) => this.#isStale(each))) continue;
      this.account(opened, scope, hasWorked ? use : "part");
      return await result;
    }
  }

  /** Counts the use of the files, opens a gap for each that lacks something, and passes on warnings. */
  account(files: OpenFile[], scope: AgentScope, use: Use = "part"): void {
    let warnings = 0;
    for (const opened of files) {
      const { file, name, lacks, warning } = opened;
      const isParquet = lacks.length === 1 && lacks[0] === PARQUET;
      const missing = isParquet && use === "table" ? "" : this.missingOf(opened);
      if (missing) this.#openGap(name, missing, scope);
      if (use !== "none" && (!opened.problem || !missing && isParquet)) this.#used.add(file);
      if (missing) this.#recoverable.delete(file);
      else if (isParquet) this.#closeGap(file, scope);
      // A search or a query may be only a look at the trouble, and mends no earlier result.
      else if ((use === "text" || use === "table") && this.#gapOf(file, scope)?.isShown) {
        scope.warn(STILL_MISSING);
      }
      if (warning && warnings++ < MAX_WARNINGS) scope.warn(`Note on ${name}: ${warning}.`);
    }
  }

  /**
   * Those of the files that have text, as a pattern or a quote should meet them. JSON is copied
   * without its escapes only where they could hide a match, since that takes time.
   */
  async textsFor(
    files: OpenFile[],
    wanted: { text: string; hasWildcards?: boolean },
  ): Promise<OpenFile[]> {
    const texts = files.filter(({ problem }) => !problem);
    // Such a text was copied from the file as it is written.
    if (hasEscapes(wanted.text)) return texts;
    for (const [at, text] of texts.entries()) {
      if (!text.isJson) continue;
      const starts = escapesHiding(wanted.text, wanted.hasWildcards && text.end < SMALL_JSON_BYTES);
      if (starts.length === 0 || !this.#unescaped.has(text) && !holdsAny(text, starts)) continue;
      const path = join(this.folder, `unescaped-${crypto.randomUUID()}`);
      texts[at] = await this.#unescaped.getOrInsertComputed(text, () => withoutEscapes(text, path));
    }
    return texts;
  }

  /**
   * What the file's text lacks, or "". A flawed page does not count once a model has seen its
   * image.
   */
  missingOf({ file, pages, lacks }: OpenFile): string {
    if (pages.length + lacks.length === 0) return "";
    return [...describeFlaws(pages, this.#seen.get(file)), ...lacks].join("; ");
  }

  /** What the selection could not read is missing from the answer, whatever the code does. */
  accountForSelection(scope: AgentScope): void {
    for (const [name, problem] of this.#input?.unread ?? []) this.#openGap(name, problem, scope);
  }

  /** Python could not make a value of the file's text, which code can still read in its own way. */
  async noteUnloaded(file: number, problem: string, scope: AgentScope): Promise<void> {
    const opened = await this.open(file);
    if (!this.missingOf(opened)) this.#recoverable.add(file);
    this.#openGap(opened.name, problem, scope);
  }

  noteChanged(files: number[], scope: AgentScope): void {
    for (const file of files) {
      this.#recoverable.delete(file);
      if (this.files[file]) this.#openGap(this.files[file].name, FILE_CHANGED, scope);
    }
  }

  get used(): number[] {
    return [...this.#used];
  }

  noteUsed(files: number[]): void {
    for (const file of files) if (this.files[file]) this.#used.add(file);
  }

  /** Python has read no more of the file than it takes to see that it has no text. */
  noteUnused(file: number): void {
    if (!this.#seen.has(file)) this.#used.delete(file);
  }

  /** `sentBytes` is all the text that the models were sent. */
  coverage(sentBytes: number): Coverage {
    const untouched = this.files.filter((_, file) => !this.#used.has(file));
    let [size, plain] = [this.#valueBytes, this.#isTextValue ? this.#valueBytes : 0];
    for (const [file, { size: stored, format, converts }] of this.files.entries()) {
      const text = this.#textSizes.get(file);
      size += text ?? stored;
      const isPlain = !format.isStructured && !this.#structured.has(file);
      if (isPlain) plain += text ?? (converts ? 0 : stored);
    }
    const shown = Math.ceil(sentBytes + this.#imageBytes);
    return {
      files: this.files.length,
      untouched: untouched.slice(0, MAX_UNTOUCHED_NAMED).map(({ name }) => name),
      untouched_count: untouched.length,
      input_bytes: size,
      plain_bytes: plain,
      shown_bytes: plain === size ? Math.min(size, shown) : shown,
    };
  }

  /** Has documents converted while the model writes its first turn. */
  convertAhead(): void {
    this.#input?.conversions.startDocuments();
  }

  /** Until the model knows of a failed load, code may read the file by chance, as `texts()` does. */
  noteReadWhole(files: number[], scope: AgentScope): void {
    for (const file of files) {
      if (this.#recoverable.has(file) && this.#gapOf(file, scope)?.isShown !== false) {
        this.#closeGap(file, scope);
      }
    }
  }

  /** Tells the user a fact that opens no gap. `fact` follows the file's name. */
  tell(file: number, fact: string): void {
    if (this.files[file]) this.#input!.tell(`${this.files[file].name}${fact}`);
  }

  async image({ name, page }: ImageName): Promise<Image> {
    const file = this.#numberOf(name);
    try {
      if (file < 0) throw new Error("there is no such input");
      const image = await this.converter.run("image", { ...this.files[file]!, page });
      if (this.#growthOf(file) === null) throw new Error(FILE_CHANGED);
      return image;
    } catch (cause) {
      throw new ImageError(`${name} cannot be shown: ${messageOf(cause)}`, { cause });
    }
  }

  /** A model has looked at this image. */
  async noteSeen({ name, page }: ImageName, scope: AgentScope): Promise<void> {
    const file = this.#numberOf(name);
    if (file < 0) return;
    const opened = await this.open(file);
    this.#used.add(file);
    this.#imageBytes += opened.end / (opened.pages.length || 1);
    this.#seen.getOrInsert(file, new Set()).add(page ?? 1);
    if (!this.missingOf(opened)) this.#closeGap(file, scope);
  }

  [Symbol.dispose](): void {
    if (!this.#input) this.converter.close();
  }

  #openUnchecked(file: number): Promise<OpenFile> {
    if (!this.files[file]) throw new Error("There is no such input file");
    return this.#opened.getOrInsertComputed(file, () => this.#openAnew(file));
  }

  async #openAnew(file: number): Promise<OpenFile> {
    const opened = await openFile(this.#input!, file).catch((error) => {
      this.fail(error);
      throw error;
    });
    if (opened.isConverted) this.#textSizes.set(file, opened.end);
    if (opened.isJson || opened.problem && opened.format.image !== "picture") {
      this.#structured.add(file);
    }
    for (const fact of opened.problem ? [] : [this.missingOf(opened), opened.warning]) {
      if (fact) this.tell(file, `: ${fact}`);
    }
    return opened;
  }

  #openGap(name: string, reason: string, { run, agent }: AgentScope): void {
    run.gaps.open(agent.place.run_id, wantOf(name), { reason });
  }

  /** This agent's gap from a failed load of the file. */
  #gapOf(file: number, { run, agent }: AgentScope): Gap | undefined {
    if (!this.#recoverable.has(file)) return;
    return run.gaps.find(agent.place.run_id, wantOf(this.files[file]!.name));
  }

  #closeGap(file: number, { run, agent }: AgentScope): void {
    run.gaps.supply(agent.place.run_id, wantOf(this.files[file]!.name));
  }

  #numberOf(name: string): number {
    const placeOf = (name: string): number => this.files.findIndex((file) => file.name === name);
    return placeOf(name) < 0 ? placeOf(name.normalize()) : placeOf(name);
  }

  /**
   * The bytes added since it was selected, or null if it has changed. An archive's members never
   * change.
   */
  #growthOf(file: number): number | null {
    this.#sourcesByPath ??= new Map(this.sources.map((source) => [source.path, source]));
    const source = this.#sourcesByPath.get(this.files[file]!.path);
    return source ? growthAt(source.path, source) : 0;
  }

  #isStale({ file, path, problem }: OpenFile): boolean {
    return !problem && path === this.files[file]!.path && this.#growthOf(file) !== 0;
  }

  /** ripgrep and DuckDB read a file to its end, so they get a copy of one that is still growing. */
  async #copy(opened: OpenFile): Promise<OpenFile> {
    const path = join(this.folder, `grown-${crypto.randomUUID()}`);
    try {
      await copyFile(opened.path, path, constants.COPYFILE_FICLONE);
      await Deno.chmod(path, 0o600);
      await Deno.truncate(path, opened.end);
      return { ...opened, path };
    } catch {
      const problem =
        "it has grown since the run began, and the temp folder has no room for a copy";
      return withoutText(opened, problem);
    }
  }
}

function wantOf(name: string): Want {
  return { kind: "file", subject: `file ${name}`, parts: [name] };
}
