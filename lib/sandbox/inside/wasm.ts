/**
 * Checking Pyodide's WebAssembly is the longest part of a start, and runs on other threads.
 * Importing this module sets it off, so that it is over by the time that Pyodide asks for it.
 * @module
 */

const file = Deno.readFileSync(new URL(import.meta.resolve("pyodide/pyodide.asm.wasm")));
const fileSize = file.length;
const compiled = WebAssembly.compile(file);
release(file);

// Pyodide has no option that takes a compiled module.
const { instantiate } = WebAssembly;
Object.assign(WebAssembly, {
  async instantiate(bytes: Uint8Array<ArrayBuffer>, imports?: WebAssembly.Imports) {
    if (bytes.length !== fileSize) return instantiate(bytes, imports);
    release(bytes);
    WebAssembly.instantiate = instantiate;
    const module = await compiled;
    return { module, instance: await instantiate(module, imports) };
  },
});

/** V8 has its own copy of these 9 MB, and Pyodide would keep one for good. */
function release(bytes: Uint8Array<ArrayBuffer>): void {
  bytes.buffer.transfer(0);
}
