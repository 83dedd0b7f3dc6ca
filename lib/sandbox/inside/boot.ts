/**
 * Starts Pyodide with our Python loaded: from the snapshot, or from cold, leaving a snapshot behind.
 * @module
 */

import { loadPyodide, type PyodideConfig } from "pyodide";
// @ts-types="./module.d.ts"
import createModule from "pyodide/pyodide.asm.mjs";
import { type Emscripten, ERRNO, runPython } from "./emscripten.ts";
import { openSnapshot, saveSnapshot, type Snapshot } from "./snapshot.ts";
import { PYTHON_MODULES } from "./sources.ts";

type Settings = Parameters<NonNullable<PyodideConfig["createPyodideModule"]>>[0];

/** These would reach Deno, whose refusal is an exception that the interpreter does not survive. */
const REFUSED_CALLS = {
  _emscripten_system: () => -ERRNO.ENOSYS,
  __syscall_socket: () => -ERRNO.EACCES,
};

export async function startInterpreter(
  interrupt: Int32Array,
): Promise<{ python: Emscripten; isFromSnapshot: boolean }> {
  // Python's monotonic clock must not jump when an agent moves to another process.
  const sinceStart = performance.now.bind(performance);
  performance.now = () => performance.timeOrigin + sinceStart();
  // Where there is a `require`, Pyodide leaves out the modules for sockets and subprocesses.
  Object.assign(globalThis, { require() {} });
  const snapshot = openSnapshot();
  const pyodide = await loadPyodide({
    ...(snapshot ? { _loadSnapshot: snapshot.header } : { _makeSnapshot: true }),
    // A fixed hash seed keeps the order of sets the same in a replay.
    env: { HOME: "/tmp", LANG: "C.UTF-8", PYTHONHASHSEED: "0", PYTHONDONTWRITEBYTECODE: "1" },
    _sysExecutable: "python",
    jsglobals: {},
    stdin: () => null,
    stdout: () => {},
    stderr: console.error,
    createPyodideModule: (settings) => createPython(settings, snapshot) as Promise<never>,
  });
  const python = (pyodide as unknown as { _module: Emscripten })._module;
  if (!snapshot) {
    prepare(python);
    await saveSnapshot(pyodide.makeMemorySnapshot(), python.HEAPU8.length);
  }
  pyodide.setInterruptBuffer(interrupt);
  return { python, isFromSnapshot: snapshot !== undefined };
}

async function createPython(settings: Settings, snapshot?: Snapshot): Promise<Emscripten> {
  const python = await createModule({
    ...settings,
    INITIAL_MEMORY: snapshot?.heapBytes,
    instantiateWasm(imports: { env: object }, done: never) {
      Object.assign(imports.env, REFUSED_CALLS);
      return settings.instantiateWasm?.(imports, done);
    },
  });
  snapshot?.fill(python.HEAPU8);
  return python;
}

function prepare(python: Emscripten): void {
  const { FS, API } = python;
  for (const [name, source] of PYTHON_MODULES) {
    const path = `${API.sitePackages}/rlm/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, source);
  }
  runPython(python, "__import__('rlm.repl.prepare').repl.prepare.prepare()");
}
