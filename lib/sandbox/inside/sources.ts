/**
 * Our Python, which the sandbox installs as the package `rlm`, with the same folders as in `lib/`.
 * @module
 */

const LIB = `${import.meta.dirname}/../..`;

function* sourcesIn(folder: string): Generator<[path: string, source: string]> {
  for (const { name, isDirectory } of Deno.readDirSync(`${LIB}/${folder}`)) {
    const path = `${folder}/${name}`;
    if (isDirectory) yield* sourcesIn(path);
    else if (name.endsWith(".py")) yield [path, Deno.readTextFileSync(`${LIB}/${path}`)];
  }
}

/** Sorted, since their checksum names the snapshot. */
export const PYTHON_MODULES = [...sourcesIn("repl"), ...sourcesIn("helpers")]
  .sort(([a], [b]) => a < b ? -1 : 1);
