/**
 * The files that a run wrote, inside the page: pictures to look at, and all of them to save.
 * @module
 */

import { lstatSync, readFileSync } from "node:fs";
import { basename, dirname, extname, relative, resolve } from "node:path";
import { stampOf } from "../../os/files.ts";
import { formatSize } from "../format.ts";
import type { RunRecord } from "../record.ts";
import { dataUrl, download, html, type Markup } from "./markup.ts";

/** For all the files together, so that the page still fits in a mail. */
const ROOM_BYTES = 10_000_000;
/** As an `<img>`, an SVG can run no script and load nothing. */
const PICTURE_TYPES = new Map([
  [".svg", "image/svg+xml"],
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
]);

/** `names` has each file's name in the page, by its name under /output. */
export function filesOf(
  { files: stamps, outputPaths }: RunRecord,
): { pictures: Markup[]; list: Markup[]; names: Map<string, string> } {
  const files = [...stamps].map(([path, stamp]) => ({ path, size: sizeIfAsWritten(path, stamp) }));
  const contents = new Map<string, Uint8Array>();
  let room = ROOM_BYTES;
  for (const { path, size } of files.toSorted((a, b) => (a.size ?? 0) - (b.size ?? 0))) {
    if (size !== undefined && (room -= size) >= 0) contents.set(path, readFileSync(path));
  }

  const pictures = files.flatMap(({ path }) => {
    const [bytes, type] = [contents.get(path), PICTURE_TYPES.get(extname(path).toLowerCase())];
    if (!bytes || !type) return [];
    return html`<figure><img src="${dataUrl(bytes, type)}" alt="${basename(path)}"></figure>`;
  });
  // The folders above the files say nothing to a colleague, and may be private.
  let folder = dirname(resolve(files[0]?.path ?? ""));
  while (files.some(({ path }) => relative(folder, path).startsWith("../"))) {
    folder = dirname(folder);
  }
  const list = files.map(({ path, size }) => {
    const [bytes, name] = [contents.get(path), relative(folder, path)];
    const why = size === undefined
      ? "not in this page: it has been moved or changed since the run"
      : `${formatSize(size)}, too large for this page`;
    return bytes
      ? html`<li>${download(name, bytes)} <small>${formatSize(bytes.length)}</small></li>`
      : html`<li><bdi>${name}</bdi> <small>${why}</small></li>`;
  });
  const names = new Map([...outputPaths].map(([name, path]) => [name, relative(folder, path)]));
  return { pictures, list, names };
}

/** The check keeps a forged log from putting some other file of the user's in the page. */
function sizeIfAsWritten(path: string, stamp: string): number | undefined {
  try {
    const info = lstatSync(path);
    return info.isFile() && stampOf(info) === stamp ? info.size : undefined;
  } catch {
    return undefined;
  }
}
