/**
 * A zip of XML parts, which is what Office's, OpenDocument's and EPUB's files are. Parts are read a
 * row or paragraph at a time: the libraries that build a whole document drop clause numbers, raised
 * digits and hidden rows, and can be made to exhaust memory.
 * @module
 */

import { Buffer } from "node:buffer";
import { basename, dirname, join } from "node:path/posix";
import { unescape } from "node:querystring";
import { isDamage } from "../../limits.ts";
import { openZip, type ZipMember } from "../archives/zip.ts";
import { type FileBytes, markedEncoding, type ReportProgress } from "../job.ts";
import { type Element, ElementReader, type WantedTags } from "../xml.ts";

export interface Relations {
  /** A part's name, or the address of a link. */
  byId: Map<string | undefined, string>;
  /** By the last word of their type, such as `styles`. */
  ofType(type: string): string[];
}

export async function openPackage(source: FileBytes): Promise<Package> {
  const zip = await openZip(source).catch((cause) => {
    if (!isDamage(cause)) throw cause;
    throw new Error("it is damaged, or in another format", { cause });
  });
  return new Package(zip);
}

/** The part that a reference in another part leads to. */
export function partAt(from: string, reference: string): string {
  const path = unescape(reference).replaceAll("\\", "/");
  return path.startsWith("/") ? path.slice(1) : join(dirname(from), path);
}

/** A part that is missing reads as an empty one. */
export class Package implements Disposable {
  readonly #zip: Disposable;
  /** By name in lower case, as Office disregards case. */
  readonly #parts: Map<string, ZipMember>;

  constructor(zip: { members: ZipMember[] } & Disposable) {
    this.#zip = zip;
    this.#parts = new Map(zip.members.map((member) => [member.name.toLowerCase(), member]));
  }

  has(part = ""): boolean {
    return this.#parts.has(part.toLowerCase());
  }

  /** Of all its parts, unpacked. */
  get size(): number {
    return this.#parts.values().reduce((sum, { size }) => sum + size, 0);
  }

  async bytes(part = ""): Promise<Buffer> {
    return Buffer.concat(await Array.fromAsync(this.#parts.get(part.toLowerCase())?.read() ?? []));
  }

  async *text(part = "", progress?: ReportProgress): AsyncGenerator<string> {
    const member = this.#parts.get(part.toLowerCase());
    let decoder: TextDecoder | undefined;
    let done = 0;
    for await (const block of member?.read() ?? []) {
      decoder ??= new TextDecoder(markedEncoding(block));
      yield decoder.decode(block, { stream: true });
      progress?.(done += block.length, member!.size);
    }
  }

  async *elements(
    part: string,
    wanted: WantedTags,
    progress?: ReportProgress,
  ): AsyncGenerator<Element> {
    const reader = new ElementReader(wanted);
    for await (const text of this.text(part, progress)) yield* reader.read(text);
  }

  all(part: string | undefined, tags: string[], isMixed = false): Promise<Element[]> {
    return Array.fromAsync(this.elements(part ?? "", { tags, isMixed }));
  }

  async relationsOf(part: string): Promise<Relations> {
    const list = join(dirname(part), "_rels", `${basename(part)}.rels`);
    const relations = (await this.all(list, ["Relationship"])).map(({ attributes }) => {
      const { Id, Type = "", Target = "", TargetMode } = attributes;
      const target = TargetMode === "External" ? Target : partAt(part, Target);
      return { id: Id, type: basename(Type), target };
    });
    return {
      byId: new Map(relations.map(({ id, target }) => [id, target])),
      ofType: (type) => relations.filter((each) => each.type === type).map(({ target }) => target),
    };
  }

  /** The part of an Office file that leads to all the others. */
  async mainPart(): Promise<string> {
    const [main] = (await this.relationsOf("")).ofType("officeDocument");
    if (!main || !this.has(main)) throw new Error("it holds no document");
    return main;
  }

  [Symbol.dispose](): void {
    this.#zip[Symbol.dispose]();
  }
}
