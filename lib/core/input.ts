/**
 * What a run's records keep of its input.
 * @module
 */

/** A file of the user's own: an archive, not its members. */
export interface SourceFile {
  name: string;
  path: string;
  size: number;
  mtimeMs: number;
  /** The run adds it, to tell a file that has grown from one that has changed. */
  digest?: string;
}

/** The user's own files behind an input. A value has none. */
export function sourceFilesOf(
  input: { kind: string; sources?: SourceFile[] } | null,
): SourceFile[] {
  return input?.sources ?? [];
}
