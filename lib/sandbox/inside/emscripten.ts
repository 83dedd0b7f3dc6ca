/**
 * The parts of Pyodide's Emscripten module that we use. They are private, so Pyodide is pinned.
 * @module
 */

export const ERRNO = { EACCES: 2, EIO: 29, ENOENT: 44, ENOSPC: 51, ENOSYS: 52, EROFS: 69 } as const;

export interface FsNode {
  mount: unknown;
  /** A root is its own. */
  parent: FsNode;
  /** A file's size. */
  usedBytes?: number;
  /** A folder's entries. */
  contents: Record<string, FsNode>;
  mode: number;
  /** In milliseconds. */
  atime: number;
  /** Ours: the number by which the keeper knows an input file. */
  file?: number;
  node_ops: Operations;
  stream_ops: StreamOps;
}

export interface FsStream {
  fd: number;
  path: string;
  node: FsNode;
  /** Ours: how far an input file has been read from its start, with nothing skipped. */
  readTo?: number;
}

type Transfer = (
  stream: FsStream,
  heap: Int8Array,
  offset: number,
  length: number,
  position: number,
) => number;

export interface StreamOps {
  read?: Transfer;
  write?: Transfer;
  llseek?: unknown;
}

export interface FileSystem {
  ErrnoError: new (errno: number) => Error;
  streams: (FsStream | null)[];
  isDir(mode: number): boolean;
  isFile(mode: number): boolean;
  symlink(target: string, path: string): void;
  mkdirTree(path: string): void;
  mkdir(path: string): FsNode;
  lookupNode(parent: FsNode, name: string): FsNode;
  writeFile(path: string, data: string | Uint8Array, options?: { canOwn: boolean }): void;
  makedev(major: number, minor: number): number;
  registerDevice(device: number, ops: StreamOps): void;
  mkdev(path: string, device: number): void;
  mount(type: unknown, options: object, path: string): FsNode;
  unmount(path: string): void;
  cwd(): string;
  chdir(path: string): void;
  open(path: string, flags: string): FsStream;
  close(stream: FsStream): void;
}

/** Operations by name, which every node of one kind shares. */
// deno-lint-ignore no-explicit-any
export type Operations = Record<string, (...args: any[]) => unknown>;

export interface Emscripten {
  HEAPU8: Uint8Array;
  FS: FileSystem;
  MEMFS: {
    createNode(parent: FsNode, name: string, mode: number, device: number): FsNode;
    ops_table: Record<"dir" | "file" | "link" | "chrdev", { node: Operations; stream: Operations }>;
  };
  API: { sitePackages: string };
  _malloc(bytes: number): number;
  stringToNewUTF8(text: string): number;
  _PyRun_SimpleString(code: number): number;
}

/** Runs our own Python, with no proxy on either side. An error ends the process, with its traceback. */
export function runPython(python: Emscripten, code: string): void {
  const status = python._PyRun_SimpleString(python.stringToNewUTF8(code));
  if (status !== 0) Deno.exit(1);
}

/** For a heap that is about to be overwritten: what this allocates is never freed. */
export function growHeap(python: Emscripten, bytes: number): void {
  while (python.HEAPU8.length < bytes) {
    if (python._malloc(2 ** 20) === 0) throw new Error("Python's memory is used up");
  }
}
