/**
 * Sends the host what the root agent has written for the user. The sandbox can write no file of
 * the host's, so the bytes go as messages.
 * @module
 */

import { type Emscripten, type FsNode, runPython } from "./emscripten.ts";
import type { KeeperLink } from "./link.ts";

const PIECE_BYTES = 4 * 2 ** 20;

export class OutputFiles {
  /** What the host has under each name. */
  #sent = new Map<string, FsNode>();
  /** For each file that has changed since, from where on. */
  readonly #changedFrom = new Map<FsNode, number>();
  #hasTold = false;

  /** Of two files of one name, that in the later folder counts. */
  constructor(
    private readonly python: Emscripten,
    private readonly keeper: KeeperLink,
    private readonly folders: FsNode[],
  ) {}

  holds(node: FsNode): boolean {
    return this.folders.includes(node) || node.parent !== node && this.holds(node.parent);
  }

  /** Call it before a file or a folder that it `holds` changes. */
  noteChange(node: FsNode, from = 0): void {
    this.#changedFrom.set(node, Math.min(from, this.#changedFrom.get(node) ?? from));
    if (!this.#hasTold) this.keeper.tell({ type: "wrote" });
    this.#hasTold = true;
  }

  send(): void {
    const isOpen = this.python.FS.streams.some((stream) => stream && this.holds(stream.node));
    // Code often leaves a file open, with its last lines in Python's buffer.
    if (isOpen) runPython(this.python, "__import__('rlm').repl.output.flush_files()");
    const files = new Map(this.folders.flatMap((folder) => [...this.#filesIn(folder, "")]));
    for (const name of this.#sent.keys()) {
      if (!files.has(name)) this.keeper.tell({ type: "removed", name });
    }
    for (const [name, node] of files) {
      const from = this.#sent.get(name) === node ? this.#changedFrom.get(node) : 0;
      if (from !== undefined) this.#sendFile(name, node, Math.min(from, node.usedBytes!));
    }
    this.#sent = files;
    this.#changedFrom.clear();
    this.#hasTold = false;
    this.keeper.tell({ type: "sent", isOpen });
  }

  #sendFile(name: string, node: FsNode, from: number): void {
    const bytes = (node.contents as unknown as Uint8Array | null) ?? new Uint8Array();
    let offset = from;
    do {
      const end = Math.min(offset + PIECE_BYTES, node.usedBytes!);
      const piece = new Uint8Array(bytes.buffer, bytes.byteOffset + offset, end - offset);
      this.keeper.tell({ type: "piece", name, offset, data: piece.toBase64() });
      offset = end;
    } while (offset < node.usedBytes!);
  }

  /** A link is left out. */
  *#filesIn(folder: FsNode, prefix: string): Generator<[string, FsNode]> {
    const { FS } = this.python;
    for (const [name, node] of Object.entries(folder.contents)) {
      if (FS.isDir(node.mode)) yield* this.#filesIn(node, `${prefix}${name}/`);
      else if (FS.isFile(node.mode)) yield [prefix + name, node];
    }
  }
}
