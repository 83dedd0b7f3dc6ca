/**
 * Unpacks a zip into a folder of its own, which is then searched like any other.
 * @module
 */

import { dirname, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { checkFolderDepth, isDiskFull } from "../limits.ts";
import type { Bench } from "./worker.ts";
import { type Member, openZip } from "./zip.ts";

export interface Unpacked {
  folder: string;
  /** The members that were not unpacked, each with the reason. */
  skipped: [name: string, why: string][];
}

export async function unzip(path: string, bench: Bench): Promise<Unpacked> {
  using zip = await openZip(path);
  const members = zip.members.filter(({ name }) => !name.endsWith("/"));
  for (const { name } of members) checkFolderDepth(name.split("/").length - 1);
  const folder = Deno.makeTempDirSync({ dir: bench.folder });
  const skipped: Unpacked["skipped"] = [];
  const made = new Set<string>();
  for (const [done, member] of members.entries()) {
    await unpack(member, folder, made).catch((error) => {
      if (isDiskFull(error)) throw error;
      skipped.push([member.name, messageOf(error)]);
    });
    bench.progress(done, members.length);
  }
  return { folder, skipped };
}

/** No link is ever made, so a name without `..` cannot leave the folder. */
async function unpack(
  { name, isLink, read }: Member,
  folder: string,
  made: Set<string>,
): Promise<void> {
  if (name.split("/").includes("..")) throw new Error("its name points outside the archive");
  if (isLink) throw new Error("it is a link");
  const path = join(folder, name);
  if (!made.has(dirname(path))) Deno.mkdirSync(dirname(path), { recursive: true });
  made.add(dirname(path));
  using file = Deno.openSync(path, { write: true, createNew: true });
  try {
    for await (const block of read()) writeAll(file, block);
  } catch (error) {
    Deno.removeSync(path);
    throw error;
  }
}

function writeAll(file: Deno.FsFile, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += file.writeSync(bytes.subarray(done));
}
