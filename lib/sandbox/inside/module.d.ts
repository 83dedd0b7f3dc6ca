/** Pyodide ships no types for its Emscripten module. */
export default function createModule(settings: object): Promise<never>;
