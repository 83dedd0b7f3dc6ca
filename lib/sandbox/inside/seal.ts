/**
 * Takes the interpreter thread's powers away. The permissions are the boundary; the rest makes it
 * hard for Python to run JavaScript at all.
 * @module
 */

const PERMISSIONS = ["read", "write", "net", "env", "sys", "run", "ffi", "import"];
/** Deno's storage, which no permission guards. */
const STORES = ["caches", "localStorage", "sessionStorage"];
const WASM_PAGE_BYTES = 65536;

export function seal(): void {
  for (const name of PERMISSIONS) {
    Deno.permissions.revokeSync({ name } as Deno.PermissionDescriptor);
  }
  for (const name of STORES) Reflect.deleteProperty(globalThis, name);

  function refuse(): never {
    throw new EvalError("JavaScript cannot be run from the sandbox");
  }
  refuse.prototype = Function.prototype;
  const locked = { value: refuse, writable: false, configurable: false };
  for (
    const sample of [function () {}, async function () {}, function* () {}, async function* () {}]
  ) {
    Object.defineProperty(Object.getPrototypeOf(sample), "constructor", locked);
  }
  Object.defineProperties(globalThis, { eval: locked, Function: locked });
}

/** A heap that cannot grow is a `MemoryError` in Python. */
export function capMemory(megabytes: number): void {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages: number): number {
    const size = this.buffer.byteLength + pages * WASM_PAGE_BYTES;
    if (size > megabytes * 2 ** 20) throw new RangeError("The heap is at its limit");
    return grow.call(this, pages);
  };
}
