/**
 * Puts a run's files in the user's folder. The names are the model's, so nothing here overwrites a
 * file of the user's, follows a link, leaves the folder or makes a hidden file.
 * @module
 */

import { Buffer } from "node:buffer";
import {
  constants,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  type Stats,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { RunEvent } from "../core/events.ts";
import type { Citation } from "../core/sources.ts";
import { countOf, listOf } from "../core/text.ts";
import { stampOf } from "../os/files.ts";
import type { Outputs } from "../state/runs.ts";
import { guardFormulas } from "./output_formulas.ts";
import { appendSources, citedInFile, PACKED } from "./output_sources.ts";
import type { StagedFile } from "./output_staging.ts";
import type { Recorder } from "./recorder.ts";

const MAX_NAME_BYTES = 200;

export interface Delivery {
  outputs: Outputs;
  /** The quotes whose markers are in the files. */
  cited: Citation[];
  /** What could not be saved. */
  gaps: string[];
}

/** `folder` is undefined for the default, beside the log. `citations` are all that were made. */
export async function deliver(
  staged: StagedFile[],
  { journal, earlier, emit, code }: Recorder,
  { folder, citations }: { folder?: string; citations: Citation[] },
): Promise<Delivery> {
  const ours = new Map(
    earlier?.events.flatMap((event: RunEvent) =>
      event.event_type === "output_file" ? [[event.path, event.stamp] as const] : []
    ),
  );
  const outputs = new Map<string, Outputs[string]>();
  const cited = new Set<Citation>();
  const failures: string[] = [];
  for (const { name, ...source } of staged.toSorted((a, b) => a.name < b.name ? -1 : 1)) {
    let draft: string | undefined;
    try {
      if (source.failure) throw new Error(source.failure);
      if (source.isOpen && PACKED.test(name)) throw new Error("the code had not finished it");
      if (folder) mkdirSync(folder, { recursive: true });
      const parts = name.split("/").map(safeName);
      const root = folder ?? ownFolder(journal.path.replace(/\.jsonl$/, ""), 0o700);
      const parent = parts.slice(0, -1).reduce((at, part) => ownFolder(join(at, part)), root);
      // A full disk or a kill must not leave part of a file under its real name.
      draft = join(parent, `.fast-rlm-${crypto.randomUUID()}.tmp`);
      await copyFile(source.path, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      truncateSync(draft, source.size);
      const guarded = guardFormulas(name, draft);
      const own = await citedInFile({ name, path: draft }, citations, code);
      appendSources(name, draft, own);
      const path = freePath(join(parent, parts.at(-1)!), (path, info) => {
        // What this run delivered before a resume is replaced, unless the user has changed it.
        if (ours.get(path) !== stampOf(info) || !info.isFile()) return false;
        rmSync(path);
        return ours.delete(path);
      });
      // This fails if another run has just taken the name, where a rename would replace its file.
      writeFileSync(path, "", { flag: "wx" });
      renameSync(draft, path);
      const stamp = stampOf(lstatSync(path));
      emit({ event_type: "output_file", name, path, stamp });
      // Each cell that was guarded has grown by one byte.
      outputs.set(name, { path, stamp, size: source.size + guarded });
      if (guarded > 0) {
        const text = `${name}: put a ' before ${
          countOf(guarded, "cell")
        } that a spreadsheet would run as a formula`;
        emit({ event_type: "notice", text });
      }
      for (const citation of own) cited.add(citation);
    } catch (error) {
      if (draft) rmSync(draft, { force: true });
      // The paths of our own copies mean nothing to the user.
      failures.push(`${name} (${messageOf(error).replace(/: copy '.*/s, "")})`);
    }
  }
  const gap = `${countOf(failures.length, "file")} could not be saved: ${listOf(failures)}`;
  return {
    outputs: Object.fromEntries(outputs),
    cited: [...cited],
    gaps: failures.length > 0 ? [gap] : [],
  };
}

/** A name such as `.envrc` or `.git` could make another program run what the model wrote. */
function safeName(name: string): string {
  let safe = name.toWellFormed().replace(/^[.-]|[\p{Cc}\p{Cf}\\]/gu, "_") || "_";
  const extension = extname(safe).slice(0, 20);
  while (Buffer.byteLength(safe) > MAX_NAME_BYTES) {
    safe = [...safe].slice(0, -extension.length - 10).join("") + extension;
  }
  return safe;
}

/** A real folder at that path, or beside it if a file or a link is in the way. */
function ownFolder(wanted: string, mode = 0o777): string {
  const path = freePath(wanted, (_, info) => info.isDirectory());
  mkdirSync(path, { recursive: true, mode });
  return path;
}

/** The first of `a.csv`, `a (2).csv` and so on where nothing lies, or something that `suits`. */
function freePath(wanted: string, suits: (path: string, info: Stats) => boolean): string {
  const extension = extname(wanted);
  const stem = wanted.slice(0, wanted.length - extension.length);
  for (let count = 1;; count++) {
    const path = count === 1 ? wanted : `${stem} (${count})${extension}`;
    const info = lstatSync(path, { throwIfNoEntry: false });
    if (!info || suits(path, info)) return path;
  }
}
