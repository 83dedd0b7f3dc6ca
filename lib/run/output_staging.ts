/**
 * Holds the root agent's files in the temp folder until its run ends, so that the user gets each
 * one once, as the last whole block left it.
 * @module
 */

import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { MAX_OUTPUT, type OutputName, type OutputSink } from "../core/output.ts";
import { stampOf } from "../os/files.ts";
import { readFully } from "../os/fingerprint.ts";
import type { Outputs } from "../state/runs.ts";

/** A file's content. Each change makes a new object, and bytes past `size` do not count. */
interface Content {
  path: string;
  size: number;
  /** Why it could not be kept. */
  failure?: string;
}

export type StagedFile = OutputName & Content;

/**
 * The sandbox enforces the limits. This looser one holds even if model-written code gets round
 * them.
 */
const MAX_HELD = { bytes: 2 * MAX_OUTPUT.bytes, files: 10 * MAX_OUTPUT.files };

const MAX_TEXT_BYTES = 50e6;

export class OutputStaging implements OutputSink {
  /** By id, with the changes of the block that is running. */
  #drafts = new Map<number, Content>();
  #committed = new Map<number, Content>();
  #names: OutputName[] = [];
  /** By name, the content that has already been delivered. */
  #taken = new Map<string, Content>();
  readonly #paths = new Set<string>();
  #bytes = 0;
  #isRestored = false;

  constructor(private readonly folder: string) {}

  get names(): string[] {
    return this.#names.map(({ name }) => name);
  }

  /** Starts from the files of earlier questions, as they are now. Only the first call counts. */
  restore(outputs: Outputs): void {
    if (this.#isRestored) return;
    this.#isRestored = true;
    const names = Object.entries(outputs).flatMap(([name, { path, stamp, size }], id) => {
      try {
        const [info, copy] = [fs.lstatSync(path), this.#newPath()];
        if (!info.isFile()) return [];
        fs.copyFileSync(path, copy, fs.constants.COPYFILE_FICLONE);
        fs.chmodSync(copy, 0o666 & ~Deno.umask());
        this.#drafts.set(id, { path: copy, size: stampOf(info) === stamp ? size : info.size });
        return [{ name, id }];
      } catch {
        // The model is told which files are not there.
        return [];
      }
    });
    this.commit(names);
    this.take();
  }

  write(id: number, offset: number, bytes: Uint8Array): void {
    const size = Math.max(this.#drafts.get(id)?.size ?? 0, offset + bytes.length);
    this.#change(id, { from: offset, size }, bytes);
  }

  resize(id: number, size: number): void {
    if (size === 0) this.#set(id, { path: this.#newPath(), size });
    this.#change(id, { from: size, size });
  }

  read(id: number, offset: number, length: number): Uint8Array | null {
    const draft = this.#drafts.get(id);
    if (!draft || draft.failure) return null;
    using file = Deno.openSync(draft.path);
    file.seekSync(offset, Deno.SeekMode.Start);
    const bytes = new Uint8Array(length);
    return bytes.subarray(0, readFully(file, bytes));
  }

  keepOnly(ids: number[]): void {
    const kept = new Set(ids);
    this.#tidy(this.#drafts.entries().filter(([id]) => kept.has(id)));
  }

  commit(names: OutputName[]): void {
    this.#names = names.filter(({ id }) => this.#drafts.has(id));
    this.#committed = new Map(this.#names.map(({ id }) => [id, this.#drafts.get(id)!]));
    this.#tidy(this.#drafts);
  }

  rollBack(): (OutputName & { size: number })[] {
    this.#tidy(this.#committed);
    return this.#names.map(({ name, id }) => ({ name, id, size: this.#committed.get(id)!.size }));
  }

  /** What the changed files say, but for any that is too large to be something that a person reads. */
  texts(): string[] {
    return this.#changed().filter(({ size, failure }) => !failure && size <= MAX_TEXT_BYTES)
      .map(({ path, size }) => fs.readFileSync(path).toString("utf8", 0, size));
  }

  /** The files that have changed since the last call. */
  take(): StagedFile[] {
    const changed = this.#changed();
    this.#taken = new Map(this.#names.map(({ name, id }) => [name, this.#committed.get(id)!]));
    const failure = `a run may write ${MAX_OUTPUT.files} files`;
    return changed.map((file, index) => index < MAX_OUTPUT.files ? file : { ...file, failure });
  }

  #changed(): StagedFile[] {
    return this.#names.filter(({ name, id }) => this.#taken.get(name) !== this.#committed.get(id))
      .map((entry) => ({ ...entry, ...this.#committed.get(entry.id)! }));
  }

  /** `from` is the first byte that changes, and `size` the file's size afterwards. */
  #change(id: number, { from, size }: { from: number; size: number }, bytes?: Uint8Array): void {
    const old = this.#drafts.get(id) ?? { path: this.#newPath(), size: 0 };
    if (old.failure) return;
    if (this.#drafts.size > MAX_HELD.files) throw new Error("it wrote too many files");
    let { path } = old;
    try {
      if (this.#bytes + size - old.size > MAX_HELD.bytes) {
        throw new Error(`a run may write ${MAX_OUTPUT.bytes / 1e9} GB in all`);
      }
      const committed = this.#committed.get(id);
      // A roll-back needs the committed bytes, so they are added to but never written over.
      if (committed?.path === path && from < committed.size) {
        fs.copyFileSync(old.path, path = this.#newPath(), fs.constants.COPYFILE_FICLONE);
      }
      using file = Deno.openSync(path, { write: true, create: true });
      file.truncateSync(old.size);
      file.seekSync(from, Deno.SeekMode.Start);
      if (!bytes) file.truncateSync(size);
      else for (let done = 0; done < bytes.length;) done += file.writeSync(bytes.subarray(done));
      this.#set(id, { path, size });
    } catch (error) {
      this.#set(id, { path, size: old.size, failure: messageOf(error) });
    }
  }

  #set(id: number, draft: Content): void {
    this.#bytes += draft.size - (this.#drafts.get(id)?.size ?? 0);
    this.#drafts.set(id, draft);
  }

  #newPath(): string {
    const path = join(this.folder, `output-${crypto.randomUUID()}`);
    this.#paths.add(path);
    return path;
  }

  /** Takes these as the drafts, and deletes what neither they nor a roll-back need. */
  #tidy(drafts: Iterable<[number, Content]>): void {
    this.#drafts = new Map(drafts);
    this.#bytes = this.#drafts.values().reduce((sum, { size }) => sum + size, 0);
    const needed = [...this.#drafts.values(), ...this.#committed.values()].map(({ path }) => path);
    for (const path of this.#paths.difference(new Set(needed))) {
      fs.rmSync(path, { force: true });
      this.#paths.delete(path);
    }
  }
}
