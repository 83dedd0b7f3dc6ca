/**
 * What the launcher does with the input files for the loop's operations.
 * @module
 */

import { FILE_CHANGED, type FileInput, type Input } from "../core/input.ts";
import type { FileServices } from "../core/run.ts";
import { isUnchangedAt } from "../os/fingerprint.ts";

/** `fail` ends the run, for trouble that is no one file's, such as a full disk. */
export function fileServicesOf(input: Input, fail: (error: unknown) => void): FileServices {
  if (input.kind === "value") {
    return new Proxy({} as FileServices, {
      get: () => () => Promise.reject(new Error("The input has no files")),
    });
  }
  const hasChanged = changeCheckOf(input);
  return {
    async convert({ file }) {
      const { name } = input.files[file] ?? {};
      if (name === undefined) throw new Error("There is no such input file");
      const conversion = await input.convert(file).catch((error) => {
        fail(error);
        throw error;
      });
      return { name, ...hasChanged(file) ? { problem: FILE_CHANGED } : conversion };
    },
  };
}

/** Ask after a file has been read. Only the user's own files can change, not an archive's members. */
function changeCheckOf({ files, sources }: FileInput): (file: number) => boolean {
  let byPath: Map<string, FileInput["sources"][number]> | undefined;
  return (file) => {
    byPath ??= new Map(sources.map((source) => [source.path, source]));
    const source = byPath.get(files[file]!.path);
    return source !== undefined && !isUnchangedAt(source.path, source);
  };
}
