/**
 * The files that Python sees: the selected ones, the device that leads to the host, and a scratch
 * /tmp. Only /tmp can change, so replacing it leaves nothing of the last agent.
 * @module
 */

import {
  type Emscripten,
  ERRNO,
  type FsNode,
  type FsStream,
  type Operations,
} from "./emscripten.ts";
import { addInputFiles } from "./input_files.ts";
import type { KeeperLink } from "./link.ts";
import { OutputFiles } from "./output_files.ts";
import { enterWorkingFolder, OUTPUT_FOLDER, refuseIfInput } from "./working_folder.ts";
import { MAX_OUTPUT } from "../../core/output.ts";
import type { Access } from "../protocol.ts";
import timeZones from "../../repl/tzdata.zip" with { type: "bytes" };

/** The share of the memory limit that /tmp may hold, beside the heap. */
const SCRATCH_SHARE = 1 / 4;
/** What an empty file or a folder counts for. */
const NODE_BYTES = 1024;
const OWN_STREAMS = 5;

type Kind = "scratch" | "output";

export class SandboxFiles {
  readonly #python: Emscripten;
  readonly #keeper: KeeperLink;
  readonly #capacity: number;
  readonly #input: FsNode;
  #scratch!: FsNode;
  /** The working folder and /output. */
  #folders!: FsNode[];
  /** Only the root agent's files go to the user, and they have a limit of their own. */
  readonly output?: OutputFiles;
  /**
   * Upper bounds on the bytes that are held. Each is recounted only when it passes its capacity.
   */
  readonly #used = { scratch: 0, output: 0 };

  constructor(python: Emscripten, keeper: KeeperLink, access: Access) {
    this.#python = python;
    this.#keeper = keeper;
    this.#capacity = access.maxMemoryMb * 2 ** 20 * SCRATCH_SHARE;
    const [input, reportReads] = addInputFiles(python, keeper, access);
    this.#input = input;
    this.#addHostDevice(reportReads);
    python.FS.writeFile("/lib/tzdata.zip", timeZones, { canOwn: true });
    this.#mountScratch();
    python.FS.symlink(OUTPUT_FOLDER, "/output");
    if (!access.reusable) {
      this.output = new OutputFiles(python, keeper, this.#folders, access.output);
    }
    this.#guardChanges();
  }

  /** Code has made no file, and has left none open. */
  areAsNew(): boolean {
    const open = this.#python.FS.streams.map((stream) => stream?.path.startsWith("/dev/"));
    const entries = Object.values(this.#scratch.contents);
    return entries.length === this.#folders.length &&
      this.#folders.every((node) => entries.includes(node) && !Object.keys(node.contents).length) &&
      open.findLastIndex((isDevice) => isDevice !== undefined) === OWN_STREAMS - 1 &&
      open.slice(0, OWN_STREAMS).every(Boolean);
  }

  reset(): void {
    const { FS } = this.#python;
    for (const stream of FS.streams) if (stream) FS.close(stream);
    for (const flags of ["r", "w", "w"]) FS.open("/dev/null", flags);
    FS.unmount("/tmp");
    this.#mountScratch();
  }

  #mountScratch(): void {
    const { FS, MEMFS } = this.#python;
    this.#scratch = FS.mount(MEMFS, {}, "/tmp");
    this.#folders = enterWorkingFolder(this.#python, this.#input);
  }

  #addHostDevice(beforeWrite: () => void): void {
    const { FS } = this.#python;
    const device = FS.makedev(200, 0);
    FS.registerDevice(device, {
      read: (_stream, heap, offset, length) => {
        const bytes = this.#keeper.read(length);
        new Uint8Array(heap.buffer).set(bytes, offset);
        return bytes.length;
      },
      write: (_stream, heap, offset, length) => {
        beforeWrite();
        this.#keeper.write(new Uint8Array(heap.buffer, offset, length));
        return length;
      },
    });
    FS.mkdev("/dev/host", device);
  }

  #guardChanges(): void {
    const { dir, file, link, chrdev } = this.#python.MEMFS.ops_table;
    const growth = (node: FsNode, size = 0): number => Math.max(0, size - (node.usedBytes ?? 0));
    for (const name of ["mknod", "symlink"]) {
      precede(dir.node, name, (parent) => this.#allowChange(parent, NODE_BYTES));
    }
    for (const name of ["rename", "unlink", "rmdir"]) {
      precede(dir.node, name, (node) => this.#allowChange(node, 0));
    }
    for (const name of ["unlink", "rmdir"]) {
      precede(dir.node, name, (folder, entry) => refuseIfInput(this.#python, folder, entry));
    }
    precede(dir.node, "rename", (_, folder, entry) => {
      refuseIfInput(this.#python, folder, entry);
      this.#allowChange(folder, 0);
    });
    for (const kind of [dir, file, link, chrdev]) {
      precede(kind.node, "setattr", (node, { size }) => {
        this.#allowChange(node, growth(node, size));
      });
    }
    precede(file.stream, "write", ({ node }: FsStream, _heap, _offset, length, position) => {
      this.#allowChange(node, growth(node, position + length));
    });
  }

  #allowChange(node: FsNode, addedBytes: number): void {
    const { ErrnoError } = this.#python.FS;
    if (node.mount !== this.#scratch.mount) throw new ErrnoError(ERRNO.EROFS);
    // Nothing of a child agent's reaches the user, so it must not seem to.
    if (!this.output && node === this.#folders[1]) throw new ErrnoError(ERRNO.EACCES);
    const kind = this.#kindOf(node);
    const room = (kind === "output" ? MAX_OUTPUT.bytes : this.#capacity) - addedBytes;
    if (this.#used[kind] > room) this.#used[kind] = this.#count(kind);
    if (this.#used[kind] > room) throw new ErrnoError(ERRNO.ENOSPC);
    this.#used[kind] += addedBytes;
    if (kind === "output") this.output!.noteChange();
  }

  #kindOf(node: FsNode): Kind {
    return this.output?.holds(node) ? "output" : "scratch";
  }

  /** Includes files that are deleted but still open. */
  #count(kind: Kind): number {
    const { FS } = this.#python;
    const nodes = new Set([this.#scratch]);
    for (const stream of FS.streams) {
      if (stream && stream.node.mount === this.#scratch.mount) nodes.add(stream.node);
    }
    let total = 0;
    for (const node of nodes) {
      if (this.#kindOf(node) === kind) total += NODE_BYTES + (node.usedBytes ?? 0);
      if (FS.isDir(node.mode)) Object.values(node.contents).forEach((entry) => nodes.add(entry));
    }
    return total;
  }
}

function precede(operations: Operations, name: string, check: Operations[string]): void {
  const operation = operations[name];
  operations[name] = (...args) => {
    check(...args);
    return operation?.(...args);
  };
}
