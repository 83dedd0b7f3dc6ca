/**
 * Keeps the text, pages and cells of documents between runs, under a hash of their bytes and of the
 * readers' own source. Only the launcher writes it, so a document that takes over a worker cannot plant text for
 * another.
 * @module
 */

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import manifest from "../../deno.json" with { type: "json" };
import { Slots } from "../core/calls/slots.ts";
import { Store } from "../state/store.ts";
import type { InputFile } from "./file.ts";
import { typeOf } from "./formats.ts";
import { MB } from "./limits.ts";
import type { Converted } from "./readers/file.ts";

/**
 * Each of the converter's files is stored under its suffix: "" for the text, ".1" for a sheet's
 * cells.
 */
type Entry = [converted: Converted, files: [suffix: string, bytes: Uint8Array][]];

const MAX_BYTES = 1000 * MB;
const MAX_TEXT_BYTES = MAX_BYTES / 5;

export class DocumentCache {
  readonly #store = new Store("documents-v1", MAX_BYTES);
  readonly #version = converterVersion();
  /** A search asks for thousands of documents at once, and each look-up holds a file open. */
  readonly #lookUps = new Slots(4);

  async find({ name, path, size }: InputFile): Promise<{ key: string; entry?: Entry }> {
    using _slot = await this.#lookUps.take(new AbortController().signal);
    const hash = createHash("sha256").update(JSON.stringify([this.#version, typeOf(name)]));
    const options = { end: Math.max(size - 1, 0), highWaterMark: 2 ** 20 };
    for await (const block of createReadStream(path, options)) hash.update(block);
    const key = hash.digest("hex");
    // A power cut can leave part of an entry, so each starts with a checksum.
    const bytes = Buffer.from(await this.#store.read(key) ?? []);
    const isSound = bytes.length > 4 && bytes.readUInt32BE() === crc32(bytes.subarray(4));
    return { key, entry: isSound ? deserialize(bytes.subarray(4)) : undefined };
  }

  async keep(key: string, converted: Converted, target: string): Promise<void> {
    if (Deno.statSync(target).size > MAX_TEXT_BYTES) return;
    const sheets = converted.pages!.flatMap(({ cells }, index) => cells ? `.${index + 1}` : []);
    const files: Entry[1] = ["", ...sheets].map((
      suffix,
    ) => [suffix, readFileSync(target + suffix)]);
    const entry = Buffer.concat([Buffer.alloc(4), serialize([converted, files])]);
    entry.writeUInt32BE(crc32(entry.subarray(4)));
    await this.#store.write(key, entry);
  }
}

/** Changes with any reader or library, so there is no number to forget to raise. */
function converterVersion(): string {
  const folder = join(import.meta.dirname!, "readers");
  const hash = createHash("sha256").update(JSON.stringify([manifest.imports, Deno.version]));
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (name.endsWith(".ts")) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex");
}
