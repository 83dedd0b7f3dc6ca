import type { Emscripten } from "./emscripten.ts";

/** Pyodide ships no types for its Emscripten module. */
export default function createModule(settings: object): Promise<Emscripten>;
