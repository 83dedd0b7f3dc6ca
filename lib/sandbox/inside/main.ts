/**
 * The sandbox process. Pyodide runs on its main thread, which gives up every permission before any
 * of the model's code arrives. The keeper, a worker started before that, holds on to its own.
 * @module
 */

// First, so that it works while the rest loads.
import "./wasm.ts";
import { startInterpreter } from "./boot.ts";
import { runPython } from "./emscripten.ts";
import { SandboxFiles } from "./files.ts";
import { rememberHeap } from "./heap.ts";
import { KeeperLink } from "./link.ts";
import { capMemory, seal } from "./seal.ts";
import type { Access } from "../protocol.ts";

/** A heap cannot shrink, so one that has grown past this is not kept for another agent. */
const MAX_REUSED_HEAP_BYTES = 96 * 2 ** 20;

async function serveAgents(): Promise<void> {
  const keeper = new KeeperLink();
  const python = await startInterpreter(keeper.interrupt);
  seal();
  keeper.tell({ type: "ready" });

  const access: Access = JSON.parse(keeper.readLine());
  capMemory(access.maxMemoryMb);
  const files = new SandboxFiles(python, keeper, access);
  const restoreHeap = access.reusable ? rememberHeap(python.HEAPU8) : null;
  while (true) {
    runPython(python, "import rlm.repl; rlm.repl.serve()");
    if (!restoreHeap || python.HEAPU8.length > MAX_REUSED_HEAP_BYTES) return;
    restoreHeap(python.HEAPU8);
    files.reset();
    keeper.tell({ type: "ready" });
  }
}

try {
  await serveAgents();
  Deno.exit(0);
} catch (error) {
  // What Emscripten throws has a message, but is not always an Error.
  console.error((error as Partial<Error>).message ?? error);
  Deno.exit(1);
}
