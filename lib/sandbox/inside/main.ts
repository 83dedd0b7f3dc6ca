/**
 * The sandbox process. Pyodide runs on its main thread, which gives up every permission before any
 * of the model's code arrives. The keeper, a worker started before that, holds on to its own.
 * @module
 */

// Imported first, so that it works while the rest loads.
import "./wasm.ts";
import { startInterpreter } from "./boot.ts";
import { growHeap, runPython } from "./emscripten.ts";
import { SandboxFiles } from "./files.ts";
import { CleanHeap } from "./heap.ts";
import { KeeperLink } from "./link.ts";
import { capMemory, seal } from "./seal.ts";
import type { Access, ProcessOrder, ReplState } from "../protocol.ts";

/** A heap cannot shrink, so one that has grown past this is not kept for another agent. */
const MAX_REUSED_HEAP_BYTES = 96 * 2 ** 20;

async function serveAgents(): Promise<void> {
  const keeper = new KeeperLink();
  const { python, isFromSnapshot } = await startInterpreter(keeper.interrupt);
  seal();
  keeper.tell({ type: "ready" });

  const access: Access = JSON.parse(keeper.readLine());
  capMemory(access.maxMemoryMb);
  const files = new SandboxFiles(python, keeper, access);
  const clean = access.reusable ? new CleanHeap(python.HEAPU8) : null;

  /** Null if another process could not go on from it. No two cold starts give the same heap. */
  function save(): ReplState | null {
    const changes = isFromSnapshot && files.areAsNew() && clean?.changesIn(python.HEAPU8);
    if (!changes) return null;
    const [heapBytes, folder] = [python.HEAPU8.length, python.FS.cwd()];
    return { base: clean!.checksum, heapBytes, changes: changes.toBase64(), folder };
  }

  function resume({ base, heapBytes, changes, folder }: ReplState): void {
    if (base !== clean?.checksum) throw new Error("Python's snapshot was replaced during the run");
    growHeap(python, heapBytes);
    clean.restore(python.HEAPU8, Uint8Array.fromBase64(changes));
    python.FS.chdir(folder);
  }

  while (true) {
    runPython(python, "__import__('rlm').repl.repl.serve()");
    const order: ProcessOrder = JSON.parse(keeper.readLine());
    if (order.op === "save") {
      keeper.tell({ type: "saved", state: save() });
    } else if (order.op === "send_files") {
      files.output!.send(order.isFinal);
    } else if (order.op === "resume") {
      resume(order.state);
    } else {
      if (!clean || python.HEAPU8.length > MAX_REUSED_HEAP_BYTES) return;
      clean.restore(python.HEAPU8);
      files.reset();
      keeper.tell({ type: "ready" });
    }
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
