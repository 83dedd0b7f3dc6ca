/**
 * Python's working folder. It is scratch space in which the input's files also appear, read-only, so
 * that `open("src/main.go")` and a relative glob find them.
 * @module
 */

import { type Emscripten, ERRNO, type FsNode } from "./emscripten.ts";

/** python/files.py has it too. */
const WORKING_FOLDER = "/tmp/work";

/** `input` is the node of /input. */
export function enterWorkingFolder({ FS, MEMFS }: Emscripten, input: FsNode): FsNode {
  const usual = MEMFS.ops_table.dir.node;
  const folder = FS.mkdir(WORKING_FOLDER);
  const list = (node: FsNode, from = node.node_ops): string[] => from.readdir!(node) as string[];
  folder.node_ops = Object.assign(Object.create(usual), {
    // Only a name that the folder does not hold itself is looked up.
    lookup: (_: FsNode, name: string) => FS.lookupNode(input, name),
    readdir: () => [...new Set([...list(input), ...list(folder, usual)])],
  });
  FS.chdir(WORKING_FOLDER);
  return folder;
}

/** Through the working folder, an input could be removed or replaced in Python's view of the files. */
export function refuseIfInput({ FS }: Emscripten, folder: FsNode, name: string): void {
  let node: FsNode;
  try {
    node = FS.lookupNode(folder, name);
  } catch {
    return;
  }
  if (node.mount !== folder.mount) throw new FS.ErrnoError(ERRNO.EROFS);
}
