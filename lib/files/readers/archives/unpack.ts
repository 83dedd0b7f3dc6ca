/**
 * Unpacks an archive, or a mail's attachments, into a folder of its own, which is then searched
 * like any other.
 * @module
 */

import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../../core/errors.ts";
import { typeOf } from "../../formats.ts";
import { checkFileCount, checkFolderDepth, isDamage } from "../../limits.ts";
import type { ConverterJob, FileBytes, JobContext, ReportProgress } from "../job.ts";
import { Output } from "../output.ts";
import { decompress } from "./decompress.ts";
import type { Member } from "./member.ts";

export interface Unpacked {
  /**
   * Together they hold the members. Names that differ only in case or accents go to different
   * folders, since some disks would take them for one.
   */
  folders: string[];
  /** The members that could not be unpacked, each with the reason. */
  skipped: [name: string, why: string][];
  links: string[];
  /** What is wrong with the archive as a whole. */
  lacks: string[];
}

export async function unpack(job: ConverterJob, context: JobContext): Promise<Unpacked> {
  const { extension, compression } = typeOf(job.name);
  using output = new Output(job, context);
  const source = compression
    ? await decompress(job, compression, { output, reading: context })
    : job;
  const root = output.newPath();
  /**
   * For each name, with case and accents folded, the spellings that the archive has used so far.
   */
  const spellings = new Map<string, string[]>();
  const made = new Set<string>();
  const unpacked: Unpacked = { folders: [], skipped: [], links: [], lacks: [] };

  /** No link is ever made, so a name without `..` cannot leave the folder. */
  async function write({ name, read }: Member): Promise<void> {
    const steps = name.split("/");
    checkFolderDepth(steps.length - 1);
    if (steps.includes("..")) throw new Error("its name points outside the archive");
    const twins = spellings.getOrInsert(join("/", name).normalize().toLowerCase(), []);
    // In a tar, the last copy of a file wins. A zip has no such rule.
    if (twins.includes(name) && extension !== "tar") throw new Error("another member has its name");
    if (!twins.includes(name)) twins.push(name);
    const folder = join(root, `${twins.indexOf(name)}`);
    const path = join(folder, name);
    context.space.checkOpen();
    if (!made.has(dirname(path))) mkdirSync(dirname(path), { recursive: true });
    made.add(dirname(path));
    await output.write(root, path, async (write) => {
      try {
        for await (const block of read()) write(block);
      } catch (error) {
        rmSync(path);
        throw error;
      }
    });
    if (!unpacked.folders.includes(folder)) unpacked.folders.push(folder);
  }

  let count = 0;
  try {
    for await (const member of membersOf(source, extension, context.progress)) {
      checkFileCount(++count);
      if (!member.isFile) unpacked.links.push(member.name);
      else {
        await write(member).catch((error) => {
          if (!isDamage(error)) throw error;
          unpacked.skipped.push([member.name, messageOf(error).replaceAll(root, "")]);
        });
      }
    }
  } catch (error) {
    if (count === 0 || !isDamage(error)) throw error;
    context.missing(`it is damaged or cut short (${messageOf(error)})`);
  }
  if (unpacked.folders.length > 0) output.keep(root);
  return { ...unpacked, lacks: [...context.lacks] };
}

async function* membersOf(
  source: FileBytes,
  extension: string,
  progress: ReportProgress,
): AsyncGenerator<Member> {
  if (extension === "tar") return yield* (await import("./tar.ts")).tarMembers(source, progress);
  if (extension !== "zip") {
    return yield* (await import("../mail/read.ts")).attachmentsOf(source, extension, progress);
  }
  using zip = await (await import("./zip.ts")).openZip(source);
  for (const [done, member] of zip.members.entries()) {
    if (member.name.endsWith("/")) continue;
    yield {
      ...member,
      async *read() {
        for await (const block of member.read()) {
          progress(done, zip.members.length);
          yield block;
        }
      },
    };
  }
}
