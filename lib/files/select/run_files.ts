/**
 * Recognises what earlier runs have left in a folder, so that it is not taken for the user's data.
 * @module
 */

/** A log, or what is kept beside it under its name. */
export const RUN_LOG = /_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z\.(jsonl|stdin|pipes|transcripts)$/;

/**
 * The paths of the folders that would hold a run's output. Each is known by the log beside it, since
 * a folder of the user's may have a time in its name too.
 */
export function outputFoldersIn(prefix: string, entries: Deno.DirEntry[]): Set<string> {
  const logs = entries.filter(({ name }) => name.endsWith("Z.jsonl") && RUN_LOG.test(name));
  return new Set(logs.map(({ name }) => prefix + name.replace(/\.jsonl$/, "")));
}
