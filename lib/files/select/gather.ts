/**
 * Finds the files behind each path that the user named.
 * @module
 */

import { createReadStream, createWriteStream, existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Converter, Finished } from "../converter.ts";
import { typeOf } from "../formats.ts";
import { diskFull, isDiskFull, LimitError, MAX_ARCHIVE_DEPTH } from "../limits.ts";
import { refuseAddress } from "../unusable.ts";
import type { InputRequest } from "./request.ts";
import { earlierOutputOf } from "./run_files.ts";
import { type Found, foundAt, reasonOf, Selection } from "./selection.ts";
import { type Folder, type Rules, walk, type WalkOptions } from "./walk.ts";

export class Gatherer {
  /** The folder of each path. Files are named relative to the folder that these have in common. */
  readonly roots: string[] = [];
  /** The user's own files, by shown path. */
  readonly sources = new Map<string, Found>();
  /** Whether any path stood for a collection of files. */
  searched = false;
  /** The searches made of the user's own folders and globs, not of archives. */
  readonly #searches: [Folder, Rules][] = [];
  readonly #request: InputRequest;
  readonly #selection: Selection;
  readonly #converter: Converter;

  constructor(request: InputRequest, selection: Selection, converter: Converter) {
    this.#request = request;
    this.#selection = selection;
    this.#converter = converter;
  }

  async gather(named: string): Promise<void> {
    const path = resolve(this.#request.cwd, named);
    if (!existsSync(path)) refuseAddress(named);
    try {
      const pipe = this.#request.copyOfPipe?.(named);
      if (pipe?.exists) await this.#takeCopy(path, pipe.path);
      else if (this.#isPipe(path)) await this.#takePipe(path, pipe?.path);
      else if (existsSync(path) || !await this.#gatherGlob(named)) await this.#gatherPath(path);
    } catch (cause) {
      this.#request.signal.throwIfAborted();
      if (isDiskFull(cause)) throw cause;
      const wayOut = cause instanceof LimitError ? "name a part of it" : "check the path";
      const message = `Cannot read the input ${named}: ${reasonOf(cause)}; ${wayOut}`;
      throw new UsageError(message, { cause });
    }
  }

  /** Repeats each search, and tells the user nothing of it. */
  async hasNewFiles(): Promise<boolean> {
    const options = this.#walkOptions(new Selection(() => {}));
    for (const [folder, rules] of this.#searches) {
      const found = await walk(folder, rules, options);
      if (found.keys().some((shown) => !this.sources.has(shown))) return true;
    }
    return false;
  }

  async #gatherGlob(named: string): Promise<boolean> {
    const { parseGlob } = await import("./glob.ts");
    const glob = parseGlob(named, this.#request.settings.hidden);
    if (!glob) return false;
    const shown = resolve(this.#request.cwd, glob.base);
    const matches = await this.#searchNamed({ shown, real: this.#realPath(shown) }, glob.rules);
    if (matches.size === 0) throw new Error("it matches no file");
    this.roots.push(shown);
    await Promise.all([...matches].map((match) => this.#takeNamed(...match)));
    return true;
  }

  async #gatherPath(shown: string): Promise<void> {
    const real = this.#realPath(shown);
    const info = Deno.statSync(real);
    if (info.isDirectory) {
      this.roots.push(shown);
      const rules = await this.#folderRules(real, { isUnpacked: false });
      const files = await this.#searchNamed({ shown, real }, rules);
      for (const file of files) this.#addSource(...file);
      await this.#takeAll(files, 0);
    } else {
      if (!info.isFile) throw new Error("it is not a regular file");
      Deno.openSync(real).close();
      const unpacked = await this.#takeNamed(shown, foundAt(real, info));
      this.roots.push(unpacked && this.#request.paths.length === 1 ? shown : dirname(shown));
    }
  }

  #isPipe(path: string): boolean {
    return !this.#request.within && existsSync(path) && Deno.statSync(path).isFifo === true;
  }

  /** A pipe, such as `<(command)`, can be read only once. */
  async #takePipe(shown: string, wanted?: string): Promise<void> {
    const { folder, signal } = this.#request;
    const copy = wanted ?? join(folder, crypto.randomUUID());
    Deno.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    try {
      await pipeline(createReadStream(shown), createWriteStream(copy, { mode: 0o600 }), { signal });
    } catch (error) {
      rmSync(copy, { force: true });
      throw isDiskFull(error) ? diskFull(shown, dirname(copy)) : error;
    }
    await this.#takeCopy(shown, copy);
  }

  async #takeCopy(shown: string, copy: string): Promise<void> {
    this.roots.push(dirname(shown));
    await this.#takeNamed(shown, foundAt(copy, Deno.statSync(copy)));
  }

  /** Says whether the file was an archive, whose members were taken in its place. */
  async #takeNamed(shown: string, file: Found): Promise<boolean> {
    this.#addSource(shown, file);
    if (typeOf(shown).format.holds) {
      return await this.#takeContainer(shown, file, { depth: 0, named: true });
    }
    this.#selection.add(shown, await this.#withLog(shown, file));
    return false;
  }

  #addSource(shown: string, file: Found): void {
    if (!this.sources.has(shown)) this.#converter.space.allowFor(file.size);
    this.sources.set(shown, file);
  }

  /** `depth` counts the archives that the files came out of. */
  async #takeAll(files: Map<string, Found>, depth: number): Promise<void> {
    const slow: (() => Promise<unknown>)[] = [];
    for (const [shown, file] of files) {
      const { holds, isDatabase } = typeOf(shown).format;
      if (holds) slow.push(() => this.#takeContainer(shown, file, { depth }));
      else if (!isDatabase) this.#selection.add(shown, file);
      else slow.push(async () => this.#selection.add(shown, await this.#withLog(shown, file)));
    }
    await Promise.all(slow.map((take) => take()));
  }

  /** An archive is replaced by its members. A mail stays, with its attachments beside it. */
  async #takeContainer(
    shown: string,
    file: Found,
    { depth, named = false }: { depth: number; named?: boolean },
  ): Promise<boolean> {
    const selection = this.#selection;
    const isMail = typeOf(shown).format.holds === "attachments";
    const unpacked = await this.#unpack(shown, file, depth).catch((error) => {
      this.#request.signal.throwIfAborted();
      if (isDiskFull(error)) throw error;
      if (error instanceof LimitError && named && !isMail) throw error;
      const what = isMail ? "its attachments cannot be read" : "it cannot be unpacked";
      selection.readInPart(shown, `${what}: ${messageOf(error)}`);
    });
    if (isMail || !unpacked) selection.add(shown, file);
    if (!unpacked) return false;

    const { folders, skipped, links, lacks } = unpacked;
    const root = isMail ? `${shown}.attachments` : shown;
    if (lacks.length > 0) selection.readInPart(shown, lacks.join("; "));
    for (const [name, why] of skipped) selection.cannotRead(`${root}/${name}`, why);
    for (const name of links) selection.leaveOut(`${root}/${name}`, "link");
    for (const folder of folders) {
      const rules = await this.#folderRules(folder, { isUnpacked: true });
      await this.#takeAll(await this.#search({ shown: root, real: folder }, rules), depth + 1);
    }
    return !isMail;
  }

  async #unpack(name: string, file: Found, depth: number): Promise<Finished<"unpack">> {
    if (depth >= MAX_ARCHIVE_DEPTH) {
      throw new LimitError(`archives nest deeper than the limit of ${MAX_ARCHIVE_DEPTH}`);
    }
    return await this.#converter.run("unpack", { ...file, name });
  }

  /** The newest rows of a SQLite database that is in use lie in a log beside it. */
  async #withLog(shown: string, file: Found): Promise<Found> {
    // A name can be too long to take the suffix, and `existsSync` alone does not throw for that.
    const log = existsSync(`${file.path}-wal`) ? lstatSync(`${file.path}-wal`) : undefined;
    if (!log?.isFile() || log.size === 0) return file;
    this.sources.set(`${shown}-wal`, { ...log, path: `${file.path}-wal` });
    try {
      const copy = await this.#converter.run("mergeDatabase", { ...file, name: shown });
      return foundAt(copy, Deno.statSync(copy));
    } catch (error) {
      if (isDiskFull(error)) throw error;
      const problem = `it lacks the changes in its -wal file: ${messageOf(error)}`;
      this.#selection.readInPart(shown, problem);
      return file;
    }
  }

  async #folderRules(real: string, origin: { isUnpacked: boolean }): Promise<Rules> {
    const { folderRules } = await import("./folder_rules.ts");
    return folderRules(real, { ...this.#request.settings, ...origin });
  }

  #searchNamed(folder: Folder, rules: Rules): Promise<Map<string, Found>> {
    this.#searches.push([folder, rules]);
    return this.#search(folder, rules);
  }

  async #search(folder: Folder, rules: Rules): Promise<Map<string, Found>> {
    this.searched = true;
    return await walk(folder, rules, this.#walkOptions(this.#selection));
  }

  #walkOptions(selection: Selection): WalkOptions {
    const request = this.#request;
    return { selection, signal: request.signal, isEarlierOutput: earlierOutputOf(request) };
  }

  /** A search stays under its real path, so this is the one check that `within` needs. */
  #realPath(path: string): string {
    const real = Deno.realPathSync(path);
    const { within } = this.#request;
    const holds = (folder: string): boolean =>
      join(real, "/").startsWith(join(Deno.realPathSync(folder), "/"));
    if (within && !within.some(holds)) throw new Error(`it is outside ${within.join(" and ")}`);
    return real;
  }
}
