/**
 * What code can ask about the git history of its input files.
 * @module
 */

export interface HistoryQuery {
  /** In a form that git reads. */
  since: string | null;
  grep: string | null;
  patch: boolean;
  limit: number | null;
}

export interface Commit {
  hash: string;
  /** The author's, in ISO 8601. */
  date: string;
  author: string;
  message: string;
  /** Those that were asked about, by their names in the input. */
  files: string[];
  patch?: string;
}

export interface History {
  commits: Commit[];
  hasMore: boolean;
  /** The clone lacks its older commits. */
  isShallow: boolean;
}
