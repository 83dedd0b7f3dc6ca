/**
 * The files that the root agent writes for the user. The sandbox can write no file of the host's,
 * and a large one would fill its memory, so the bytes go to the host as messages, and are read back
 * in the same way.
 * @module
 */

import { type Access, PIECE_BYTES } from "../protocol.ts";
import { type Emscripten, ERRNO, type FsNode, type FsStream, runPython } from "./emscripten.ts";
import type { KeeperLink } from "./link.ts";
import { OUTPUT_FOLDER } from "./working_folder.ts";

/** After so much, the host is told which files it can delete. A new file counts as a piece. */
const SWEEP_AFTER_BYTES = 1000 * PIECE_BYTES;

export class OutputFiles {
  /** The id of each file whose bytes the host has. */
  readonly #ids = new WeakMap<FsNode, number>();
  #lastId = 0;
  readonly #buffer = new Int8Array(PIECE_BYTES);
  /** What the buffer holds: a run of writes that the host has not had. */
  #pending?: { id: number; offset: number; length: number };
  #sinceSweep = 0;
  #hasTold = false;

  /** `folders` are the working folder and /output. Of two files of one name, the later counts. */
  constructor(
    private readonly python: Emscripten,
    private readonly keeper: KeeperLink,
    private readonly folders: FsNode[],
    earlier: Access["output"] = [],
  ) {
    for (const { name, id, size } of earlier) {
      const path = `${OUTPUT_FOLDER}/${name}`;
      python.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      const stream = python.FS.open(path, "w");
      python.FS.close(stream);
      this.#ids.set(Object.assign(stream.node, { usedBytes: size }), id);
      this.#lastId = Math.max(this.#lastId, id);
    }
    this.#divertOperations();
  }

  holds(node: FsNode): boolean {
    return this.folders.includes(node) || node.parent !== node && this.holds(node.parent);
  }

  /** Call it before a file or a folder that it `holds` changes. */
  noteChange(): void {
    if (!this.#hasTold) this.keeper.tell({ type: "wrote" });
    this.#hasTold = true;
  }

  /** Ends a block. `isFinal` says that the block gave an answer. */
  send(isFinal: boolean): void {
    const { FS } = this.python;
    // Code often leaves a file open, with its last lines in Python's buffer.
    if (this.#openNodes().some((node) => this.holds(node))) {
      const action = isFinal ? "finish_files" : "flush_files";
      runPython(this.python, `__import__('rlm').repl.output.${action}()`);
    }
    const open = new Set(
      this.#openNodes().filter((node) => this.holds(node) && FS.isFile(node.mode)),
    );
    const files = new Map(this.folders.flatMap((folder) => [...this.#filesIn(folder, "")]));
    const names = [...files].map(([name, node]) => ({
      name,
      id: this.#idOf(node),
      isOpen: !isFinal && open.has(node),
    }));
    this.#sweep();
    this.#hasTold = false;
    this.keeper.tell({ type: "sent", names, isOpen: open.size > 0 });
  }

  /** Every plain file shares these operations, so each goes by where the file's bytes are. */
  #divertOperations(): void {
    const { node: nodeOps, stream: streamOps } = this.python.MEMFS.ops_table.file;
    const [{ setattr }, { read, write, mmap }] = [nodeOps, streamOps];
    const isDiverted = (node: FsNode): boolean => this.#ids.has(node) || this.holds(node);
    nodeOps.setattr = (node: FsNode, { size, ...others }) => {
      if (size === undefined || !isDiverted(node)) return setattr!(node, { size, ...others });
      const id = this.#idOf(node);
      this.#flush();
      this.keeper.tell({ type: "resize", id, size: node.usedBytes = size });
      return setattr!(node, others);
    };
    streamOps.write = (stream: FsStream, heap: Int8Array, offset, length, position, ...rest) => {
      if (!isDiverted(stream.node)) return write!(stream, heap, offset, length, position, ...rest);
      this.#write(stream.node, heap.subarray(offset, offset + length), position);
      Object.assign(stream.node, { mtime: Date.now() });
      return length;
    };
    streamOps.read = (stream: FsStream, heap: Int8Array, offset, length, position) =>
      this.#ids.has(stream.node)
        ? this.#read(stream.node, heap.subarray(offset, offset + length), position)
        : read!(stream, heap, offset, length, position);
    streamOps.mmap = (stream: FsStream, ...rest) => {
      if (isDiverted(stream.node)) throw new this.python.FS.ErrnoError(ERRNO.ENOSYS);
      return mmap!(stream, ...rest);
    };
  }

  /** A file that has been moved here from /tmp hands over the bytes that it has in memory. */
  #idOf(node: FsNode): number {
    if (this.#ids.has(node)) return this.#ids.get(node)!;
    const id = ++this.#lastId;
    this.#ids.set(node, id);
    this.#sinceSweep += PIECE_BYTES;
    this.keeper.tell({ type: "resize", id, size: 0 });
    this.#write(node, (node.contents as unknown as Int8Array).subarray(0, node.usedBytes), 0);
    Object.assign(node, { contents: new Uint8Array() });
    return id;
  }

  #write(node: FsNode, bytes: Int8Array, position: number): void {
    const id = this.#idOf(node);
    for (let done = 0; done < bytes.length;) {
      const { id: lastId, offset = 0, length = 0 } = this.#pending ?? {};
      if (lastId !== id || offset + length !== position + done || length === PIECE_BYTES) {
        this.#flush();
      }
      const pending = this.#pending ??= { id, offset: position + done, length: 0 };
      const part = bytes.subarray(done, done + PIECE_BYTES - pending.length);
      this.#buffer.set(part, pending.length);
      pending.length += part.length;
      done += part.length;
      node.usedBytes = Math.max(node.usedBytes!, position + done);
    }
    if ((this.#sinceSweep += bytes.length) > SWEEP_AFTER_BYTES) this.#sweep();
  }

  #read(node: FsNode, target: Int8Array, position: number): number {
    this.#flush();
    const [id, size] = [this.#idOf(node), Math.min(target.length, node.usedBytes! - position)];
    for (let done = 0; done < size; done += PIECE_BYTES) {
      const length = Math.min(PIECE_BYTES, size - done);
      this.keeper.tell({ type: "read", id, offset: position + done, length });
      const data: string | null = JSON.parse(this.keeper.readLine());
      if (data === null) throw new this.python.FS.ErrnoError(ERRNO.EIO);
      target.set(new Int8Array(Uint8Array.fromBase64(data).buffer), done);
    }
    return Math.max(0, size);
  }

  #flush(): void {
    if (!this.#pending) return;
    const { id, offset, length } = this.#pending;
    this.#pending = undefined;
    const data = new Uint8Array(this.#buffer.buffer, 0, length).toBase64();
    this.keeper.tell({ type: "piece", id, offset, data });
  }

  /** A file that was moved to /tmp, or deleted while it is open, can still be read. */
  #sweep(): void {
    this.#flush();
    this.#sinceSweep = 0;
    const inScratch = [...this.#filesIn(this.folders[0]!.parent, "")].map(([, node]) => node);
    const ids = [...inScratch, ...this.#openNodes()].flatMap((node) => this.#ids.get(node) ?? []);
    this.keeper.tell({ type: "kept", ids });
  }

  #openNodes(): FsNode[] {
    return this.python.FS.streams.flatMap((stream) => stream?.node ?? []);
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
