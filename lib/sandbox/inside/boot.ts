/**
 * Starts Pyodide with our Python loaded: from the snapshot, or from cold, leaving a snapshot behind.
 * @module
 */

import { loadPyodide } from "pyodide";
// @ts-types="./module.d.ts"
import createModule from "pyodide/pyodide.asm.mjs";
import { type Emscripten, ERRNO, runPython } from "./emscripten.ts";
import { readSnapshot, saveSnapshot } from "./snapshot.ts";
import { PYTHON_MODULES } from "./sources.ts";

/** These would reach Deno, whose refusal is an exception that the interpreter does not survive. */
const REFUSED_CALLS = {
  _emscripten_system: () => -ERRNO.ENOSYS,
  __syscall_socket: () => -ERRNO.EACCES,
};

export async function startInterpreter(interrupt: Int32Array): Promise<Emscripten> {
  const snapshot = readSnapshot();
  const pyodide = await loadPyodide({
    ...(snapshot ? { _loadSnapshot: snapshot } : { _makeSnapshot: true }),
    // A fixed hash seed keeps the order of sets the same in a replay.
    env: { HOME: "/tmp", PYTHONHASHSEED: "0", PYTHONDONTWRITEBYTECODE: "1" },
    jsglobals: {},
    stdin: () => null,
    stdout: () => {},
    stderr: console.error,
    createPyodideModule: (settings) => {
      const instantiate = settings.instantiateWasm;
      return createModule({
        ...settings,
        instantiateWasm(imports: { env: object }, done: never) {
          Object.assign(imports.env, REFUSED_CALLS);
          return instantiate?.(imports, done);
        },
      });
    },
  });
  const python = (pyodide as unknown as { _module: Emscripten })._module;
  // Detaching frees the memory now, not at some later collection.
  if (snapshot) snapshot.buffer.transfer(0);
  else {
    prepare(python);
    await saveSnapshot(pyodide.makeMemorySnapshot());
  }
  pyodide.setInterruptBuffer(interrupt);
  return python;
}

function prepare(python: Emscripten): void {
  const { FS, API } = python;
  const folder = `${API.sitePackages}/rlm`;
  FS.mkdirTree(folder);
  for (const [name, source] of Object.entries(PYTHON_MODULES)) {
    FS.writeFile(`${folder}/${name}.py`, source);
  }
  runPython(python, "import rlm.prepare; rlm.prepare.prepare()");
}
