/**
 * Keeps the text of documents between runs, under a hash of their bytes and of the converter's own
 * source. Only the launcher writes it, so a document that takes over a worker cannot plant text for
 * another.
 * @module
 */

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import manifest from "../../deno.json" with { type: "json" };
import type { InputFile } from "../core/input.ts";
import { Store } from "../state/store.ts";
import { typeOf } from "./formats.ts";
import { MB } from "./limits.ts";

export interface CachedDocument {
  text: Uint8Array;
  missing?: string;
}

const MAX_BYTES = 1000 * MB;
const MAX_ENTRY_BYTES = MAX_BYTES / 5;

export class DocumentCache {
  readonly #store = new Store("documents-v1", MAX_BYTES);
  readonly #version = converterVersion();

  async keyOf({ name, path, size }: InputFile): Promise<string> {
    const hash = createHash("sha256").update(JSON.stringify([this.#version, typeOf(name)]));
    const options = { end: Math.max(size - 1, 0), highWaterMark: 2 ** 20 };
    for await (const block of createReadStream(path, options)) hash.update(block);
    return hash.digest("hex");
  }

  /** An entry is a checksum, a line of JSON and the text. A power cut can leave part of one. */
  async read(key: string): Promise<CachedDocument | null> {
    const bytes = await this.#store.read(key);
    if (!bytes || bytes.length < 4) return null;
    const [checksum, body] = [Buffer.from(bytes.subarray(0, 4)), bytes.subarray(4)];
    if (checksum.readUInt32BE() !== crc32(body)) return null;
    const end = body.indexOf(10);
    const { missing } = JSON.parse(new TextDecoder().decode(body.subarray(0, end)));
    return { text: body.subarray(end + 1), missing };
  }

  /** `path` holds the text. */
  async write(key: string, path: string, missing?: string): Promise<void> {
    if (Deno.statSync(path).size > MAX_ENTRY_BYTES) return;
    const text = await Deno.readFile(path);
    const head = Buffer.from(JSON.stringify({ missing }) + "\n");
    const entry = Buffer.concat([Buffer.alloc(4), head, text]);
    entry.writeUInt32BE(crc32(entry.subarray(4)));
    await this.#store.write(key, entry);
  }
}

/** Changes with any reader or library, so there is no number to forget to raise. */
function converterVersion(): string {
  const folder = join(import.meta.dirname!, "convert");
  const hash = createHash("sha256").update(JSON.stringify(manifest.imports));
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (name.endsWith(".ts")) hash.update(readFileSync(join(folder, name)));
  }
  return hash.digest("hex");
}
