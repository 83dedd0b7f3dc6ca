/**
 * What the launcher does with the input files for the loop's operations.
 * @module
 */

import type { Engines, Findings } from "../core/engines.ts";
import { FILE_CHANGED, type FileInput, type Input } from "../core/input.ts";
import type { FileServices } from "../core/run.ts";
import type { EngineSetup } from "../engines/job.ts";
import type { NativeEngines } from "../engines/mod.ts";
import type { InputHelpers } from "../input/helpers.ts";
import { isUnchangedAt } from "../os/fingerprint.ts";

interface Options extends Omit<EngineSetup, "input"> {
  /** Ends the run, for trouble that is no one file's, such as a full disk. */
  fail(error: unknown): void;
}

export function fileServicesOf(input: Input, options: Options): FileServices & AsyncDisposable {
  const { files = [], sources = [], converted = "", convert } = input as Partial<FileInput>;
  const hasChanged = changeCheckOf({ files, sources });

  function nameOf(file: number): string {
    if (!files[file]) throw new Error("There is no such input file");
    return files[file].name;
  }

  /** The PDFs whose pages without text have all been looked at, by name. */
  const seenWhole = new Set<string>();
  const convertOrFail: FileInput["convert"] = async (file) => {
    const conversion = await convert!(file).catch((error) => {
      options.fail(error);
      throw error;
    });
    return seenWhole.has(nameOf(file)) ? { ...conversion, missing: undefined } : conversion;
  };

  let loaded: Promise<InputHelpers> | undefined;
  const helpers = (): Promise<InputHelpers> =>
    loaded ??= import("../input/helpers.ts").then(({ InputHelpers }) =>
      new InputHelpers({
        ...options,
        files,
        sources,
        converted,
        convert: convertOrFail,
        hasChanged,
      })
    );

  let started: Promise<NativeEngines> | undefined;
  const engines = (): Promise<Engines & Pick<NativeEngines, "findQuote">> =>
    started ??= import("../engines/mod.ts").then(({ NativeEngines }) =>
      new NativeEngines({ ...options, input: { files, converted, convert: convertOrFail } })
    );

  function named({ used, whole, unread, ...findings }: Findings): Findings<string> {
    const changed = used.filter(hasChanged).map((file) => ({ file, problem: FILE_CHANGED }));
    return {
      ...findings,
      used: [],
      whole: whole.map(nameOf),
      unread: [...unread, ...changed].map(({ file, problem }) => ({ file: nameOf(file), problem })),
    };
  }

  return {
    async convert({ file }) {
      const name = nameOf(file);
      const conversion = await convertOrFail(file);
      return { name, ...hasChanged(file) ? { problem: FILE_CHANGED } : conversion };
    },
    history: async (...args) => (await helpers()).history(...args),
    chart: async ({ spec }, signal) =>
      (await import("../engines/chart/process.ts")).drawChart(spec, options, signal),
    htmlText: async ({ html }) => (await helpers()).htmlText(html),
    image: async (request) => (await helpers()).image(request),
    async noteSeen(request) {
      if (await (await helpers()).noteSeen(request)) seenWhole.add(request.name);
      return seenWhole.has(request.name);
    },
    async findQuote({ name, ...request }, signal) {
      const among = request.files ??
        [...files.keys()].filter((file) => name === null || files[file]!.name === name);
      if (among.length === 0) {
        throw new Error(`cite works on input files, and there is no ${name ?? "such file"}`);
      }
      const passage = await (await engines()).findQuote({ ...request, files: among }, signal);
      const file = among.find((file) => nameOf(file) === passage.file)!;
      if (hasChanged(file)) throw new Error(`${passage.file}: ${FILE_CHANGED}`);
      return passage;
    },
    prepare: async (...args) => (await engines()).prepare(...args),
    tablesOf: async (...args) => (await engines()).tablesOf(...args),
    outline: async (...args) => (await engines()).outline(...args),
    search: async (...args) => named(await (await engines()).search(...args)),
    page: async (...args) => named(await (await engines()).page(...args)),
    sql: async (...args) => named(await (await engines()).sql(...args)),
    async [Symbol.asyncDispose]() {
      (await loaded)?.[Symbol.dispose]();
      await (await started)?.[Symbol.asyncDispose]();
    },
  };
}

/** Ask after a file has been read. Only the user's own files can change, not an archive's members. */
function changeCheckOf(
  { files, sources }: Pick<FileInput, "files" | "sources">,
): (file: number) => boolean {
  let byPath: Map<string, FileInput["sources"][number]> | undefined;
  return (file) => {
    byPath ??= new Map(sources.map((source) => [source.path, source]));
    const source = byPath.get(files[file]!.path);
    return source !== undefined && !isUnchangedAt(source.path, source);
  };
}
