/**
 * The host's files, as Python sees them: the selected ones under /input, and their conversions
 * under /converted. A folder's entries are made when it is first opened.
 * @module
 */

import type { Access } from "../protocol.ts";
import { type Emscripten, ERRNO, type FsNode, type Operations } from "./emscripten.ts";
import type { KeeperLink } from "./link.ts";
import { ReadAhead } from "./read_ahead.ts";

const FOLDER_MODE = 0o040555;
const FILE_MODE = 0o100444;

/** Gives the node of /input, and a function that tells the host how the files have been read. */
export function addInputFiles(
  python: Emscripten,
  keeper: KeeperLink,
  { files }: Access,
): [input: FsNode, reportReads: () => void] {
  const { FS, MEMFS } = python;
  const reader = new ReadAhead(keeper, files);
  const { dir, file: plain } = MEMFS.ops_table;
  const [changed, used, whole] = [new Set<number>(), new Set<number>(), new Set<number>()];

  function reportReads(): void {
    if (used.size === 0) return;
    keeper.tell({ type: "reads", changed: [...changed], used: [...used], whole: [...whole] });
    for (const set of [changed, used, whole]) set.clear();
  }

  const streamOps: FsNode["stream_ops"] = {
    llseek: plain.stream.llseek,
    read(stream, heap, offset, length, position) {
      const { node } = stream;
      const file = node.file! % files.length;
      used.add(file);
      // A log that is still growing keeps the size that it had when it was selected.
      const end = Math.min(position + length, node.usedBytes!);
      let at = position;
      while (at < end) {
        const bytes = reader.read({ file: node.file!, position: at, length: end - at });
        if (!bytes?.length) {
          // The host hears of the change even if the code catches the error.
          changed.add(file);
          throw new FS.ErrnoError(ERRNO.EIO);
        }
        heap.set(bytes, offset + at - position);
        at += bytes.length;
      }
      if (position <= (stream.readTo ?? 0)) stream.readTo = Math.max(stream.readTo ?? 0, at);
      if (stream.readTo === node.usedBytes) whole.add(file);
      return at - position;
    },
  };

  function addFile(parent: FsNode, name: string, file: number, size: number): FsNode {
    const node = MEMFS.createNode(parent, name, FILE_MODE, 0);
    return Object.assign(node, { file, usedBytes: size, stream_ops: streamOps });
  }

  function override(folder: FsNode, operations: Operations): void {
    folder.node_ops = Object.assign(Object.create(dir.node), operations);
  }

  /** `members` are the files below `folder`, whose names go on from `start`. */
  function fillOnUse(folder: FsNode, members: number[], start: number): void {
    function fill(): void {
      folder.node_ops = dir.node;
      const subfolders = new Map<string, number[]>();
      for (const member of members) {
        const { name, size } = files[member]!;
        const end = name.indexOf("/", start);
        if (end < 0) addFile(folder, name.slice(start), member, size);
        else subfolders.getOrInsert(name.slice(start, end), []).push(member);
      }
      for (const [name, below] of subfolders) {
        fillOnUse(MEMFS.createNode(folder, name, FOLDER_MODE, 0), below, start + name.length + 1);
      }
    }
    override(folder, {
      lookup: (_, name) => (fill(), FS.lookupNode(folder, name)),
      readdir: () => (fill(), dir.node.readdir!(folder)),
    });
  }

  const input = FS.mkdir("/input");
  fillOnUse(input, [...files.keys()], 0);
  override(FS.mkdir("/converted"), {
    // A name starts with the file's number. The rest is for whoever reads the path.
    lookup(folder, name) {
      const file = files.length + parseInt(name);
      const size = keeper.sizeOf(file);
      if (size === null) throw new FS.ErrnoError(ERRNO.ENOENT);
      return addFile(folder, name, file, size);
    },
  });
  return [input, reportReads];
}
