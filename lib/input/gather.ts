/**
 * Finds the files behind each path that the user named.
 * @module
 */

import { createReadStream, createWriteStream, existsSync, lstatSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Converter } from "./converter.ts";
import { diskFull, DiskFullError, isDiskFull, LimitError } from "./limits.ts";
import type { InputRequest } from "./select.ts";
import { type Found, foundAt, reasonOf, type Selection } from "./selection.ts";
import type { Folder, Rules } from "./walk.ts";

const DATABASE = /\.(db3?|s3db|sqlite3?)$/i;

export class Gatherer {
  /** The folder of each path. The names of files start where these part. */
  readonly roots: string[] = [];
  /** The user's own files, by shown path. */
  readonly sources = new Map<string, Found>();
  /** Whether any path stood for a collection of files. */
  searched = false;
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
    try {
      const pipe = this.#request.copyOfPipe?.(named);
      if (pipe?.exists) await this.#takeCopy(path, pipe.path);
      else if (this.#isPipe(path)) await this.#takePipe(path, pipe?.path);
      else if (existsSync(path) || !await this.#gatherGlob(named)) await this.#gatherPath(path);
    } catch (cause) {
      this.#request.signal.throwIfAborted();
      if (cause instanceof DiskFullError) throw cause;
      const wayOut = cause instanceof LimitError ? "name a part of it" : "check --input-file";
      const message = `Cannot read the input ${named}: ${reasonOf(cause)}; ${wayOut}`;
      throw new UsageError(message, { cause });
    }
  }

  async #gatherGlob(named: string): Promise<boolean> {
    const { parseGlob } = await import("./glob.ts");
    const glob = parseGlob(named, this.#request.settings.hidden);
    if (!glob) return false;
    const shown = resolve(this.#request.cwd, glob.base);
    const matches = await this.#search({ shown, real: this.#realPath(shown) }, glob.rules);
    if (matches.size === 0) throw new Error("it matches no file");
    this.roots.push(shown);
    for (const match of matches) await this.#takeNamed(...match);
    return true;
  }

  async #gatherPath(shown: string): Promise<void> {
    const real = this.#realPath(shown);
    const info = Deno.statSync(real);
    if (info.isDirectory) {
      this.roots.push(shown);
      for (const [path, file] of await this.#search({ shown, real })) {
        this.sources.set(path, file);
        this.#selection.add(path, DATABASE.test(path) ? await this.#withLog(path, file) : file);
      }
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

  /** Says whether the file was a zip, whose members were taken in its place. */
  async #takeNamed(shown: string, file: Found): Promise<boolean> {
    this.sources.set(shown, file);
    const real = /\.zip$/i.test(shown) ? await this.#unzip(shown, file) : null;
    if (real === null) this.#selection.add(shown, await this.#withLog(shown, file));
    else for (const member of await this.#search({ shown, real })) this.#selection.add(...member);
    return real !== null;
  }

  async #unzip(shown: string, { path }: Found): Promise<string | null> {
    try {
      const { folder, skipped } = await this.#converter.run("unzip", { name: shown, path });
      for (const [name, why] of skipped) this.#selection.cannotRead(`${shown}/${name}`, why);
      return folder;
    } catch (error) {
      const endsRun = error instanceof LimitError || error instanceof DiskFullError;
      if (endsRun || this.#request.signal.aborted) throw error;
      this.#selection.unread.set(shown, `it cannot be unpacked: ${messageOf(error)}`);
      this.#selection.tell(`${shown} cannot be unpacked: ${messageOf(error)}`);
      return null;
    }
  }

  /** The newest rows of a SQLite database that is in use lie in a log beside it. */
  async #withLog(shown: string, file: Found): Promise<Found> {
    const log = lstatSync(`${file.path}-wal`, { throwIfNoEntry: false });
    if (!log?.isFile() || log.size === 0) return file;
    this.sources.set(`${shown}-wal`, { ...log, path: `${file.path}-wal` });
    try {
      const copy = await this.#converter.run("mergeDatabase", { name: shown, path: file.path });
      return foundAt(copy, Deno.statSync(copy));
    } catch (error) {
      if (error instanceof DiskFullError) throw error;
      this.#selection.unread.set(`${shown}-wal`, messageOf(error));
      this.#selection.tell(`${shown} lacks the changes in its -wal file: ${messageOf(error)}`);
      return file;
    }
  }

  async #search(folder: Folder, rules?: Rules): Promise<Map<string, Found>> {
    const { folderRules, walk } = await import("./walk.ts");
    const { settings, signal } = this.#request;
    this.searched = true;
    rules ??= folderRules(folder.real, settings);
    return await walk(folder, rules, { selection: this.#selection, signal });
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
