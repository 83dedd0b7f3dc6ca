/**
 * Python's working folder, and /output. The input's files also appear in the working folder,
 * read-only, so that `open("src/main.go")` and a relative glob find them. What is written in either
 * folder appears in both.
 * @module
 */

import { type Emscripten, ERRNO, type FsNode } from "./emscripten.ts";

/** repl/files.py has it too. */
const WORKING_FOLDER = "/tmp/work";
/** /output is a link to it, so that files can be moved there from /tmp. */
export const OUTPUT_FOLDER = "/tmp/.output";

/** `input` is the node of /input. */
export function enterWorkingFolder(
  { FS, MEMFS }: Emscripten,
  input: FsNode,
): [working: FsNode, output: FsNode] {
  const usual = MEMFS.ops_table.dir.node;
  const [working, output] = [FS.mkdir(WORKING_FOLDER), FS.mkdir(OUTPUT_FOLDER)];
  const inputNames = (): string[] => input.node_ops.readdir!(input) as string[];

  function join(folder: FsNode, twin: FsNode, inputs?: FsNode): void {
    function toChange(name: string): FsNode {
      refuseIfInput({ FS }, folder, name);
      return Object.hasOwn(folder.contents, name) ? folder : twin;
    }
    folder.node_ops = Object.assign(Object.create(usual), {
      // Only a name that the folder does not hold itself is looked up.
      lookup(_: FsNode, name: string): FsNode {
        const input = inputs && find(FS, inputs, name);
        if (input) return input;
        if (Object.hasOwn(twin.contents, name)) return twin.contents[name]!;
        throw new FS.ErrnoError(ERRNO.ENOENT);
      },
      readdir: () => [
        ...new Set([
          ...inputs ? inputNames() : [".", ".."],
          ...Object.keys({ ...folder.contents, ...twin.contents }),
        ]),
      ],
      unlink: (_: FsNode, name: string) => usual.unlink!(toChange(name), name),
      rmdir: (_: FsNode, name: string) => usual.rmdir!(toChange(name), name),
    });
  }

  join(working, output, input);
  join(output, working);
  FS.chdir(WORKING_FOLDER);
  return [working, output];
}

/** Through the working folder, an input could be removed or replaced in Python's view of the files. */
export function refuseIfInput({ FS }: Pick<Emscripten, "FS">, folder: FsNode, name: string): void {
  const node = find(FS, folder, name);
  if (node && node.mount !== folder.mount) throw new FS.ErrnoError(ERRNO.EROFS);
}

function find(FS: Emscripten["FS"], folder: FsNode, name: string): FsNode | undefined {
  try {
    return FS.lookupNode(folder, name);
  } catch {
    return undefined;
  }
}
