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
import { enterWorkingFolder, refuseIfInput } from "./working_folder.ts";
import type { Access } from "../protocol.ts";
import timeZones from "../python/tzdata.zip" with { type: "bytes" };

/** The share of the memory limit that /tmp may hold, beside the heap. */
const SCRATCH_SHARE = 1 / 4;
/** What an empty file or a folder counts for. */
const NODE_BYTES = 1024;
const OWN_STREAMS = 5;

export class SandboxFiles {
  readonly #python: Emscripten;
  readonly #keeper: KeeperLink;
  readonly #capacity: number;
  readonly #input: FsNode;
  #scratch!: FsNode;
  #working!: FsNode;
  /** Never less than what /tmp holds. It is recounted only when it passes the capacity. */
  #used = 0;

  constructor(python: Emscripten, keeper: KeeperLink, access: Access) {
    this.#python = python;
    this.#keeper = keeper;
    this.#capacity = access.maxMemoryMb * 2 ** 20 * SCRATCH_SHARE;
    this.#addHostDevice();
    this.#input = addInputFiles(python, keeper, access);
    python.FS.writeFile("/lib/tzdata.zip", timeZones, { canOwn: true });
    this.#mountScratch();
    this.#guardChanges();
  }

  /** Code has made no file, and has left none open. */
  areAsNew(): boolean {
    const open = this.#python.FS.streams.map((stream) => stream?.path.startsWith("/dev/"));
    const [working, ...others] = Object.values(this.#scratch.contents);
    return working === this.#working && others.length === 0 &&
      Object.keys(working.contents).length === 0 &&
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
    this.#working = enterWorkingFolder(this.#python, this.#input);
  }

  #addHostDevice(): void {
    const { FS } = this.#python;
    const device = FS.makedev(200, 0);
    FS.registerDevice(device, {
      read: (_stream, heap, offset, length) => {
        const bytes = this.#keeper.read(length);
        new Uint8Array(heap.buffer).set(bytes, offset);
        return bytes.length;
      },
      write: (_stream, heap, offset, length) => {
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
    precede(dir.node, "rename", (_, folder, entry) => refuseIfInput(this.#python, folder, entry));
    for (const kind of [dir, file, link, chrdev]) {
      precede(
        kind.node,
        "setattr",
        (node, { size }) => this.#allowChange(node, growth(node, size)),
      );
    }
    precede(file.stream, "write", ({ node }: FsStream, _heap, _offset, length, position) => {
      this.#allowChange(node, growth(node, position + length));
    });
  }

  #allowChange(node: FsNode, addedBytes: number): void {
    const { ErrnoError } = this.#python.FS;
    if (node.mount !== this.#scratch.mount) throw new ErrnoError(ERRNO.EROFS);
    if (this.#used + addedBytes > this.#capacity) this.#used = this.#countScratch();
    if (this.#used + addedBytes > this.#capacity) throw new ErrnoError(ERRNO.ENOSPC);
    this.#used += addedBytes;
  }

  /** Includes files that are deleted but still open. */
  #countScratch(): number {
    const { FS } = this.#python;
    const nodes = new Set([this.#scratch]);
    for (const stream of FS.streams) {
      if (stream && stream.node.mount === this.#scratch.mount) nodes.add(stream.node);
    }
    let total = 0;
    for (const node of nodes) {
      total += NODE_BYTES + (node.usedBytes ?? 0);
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
