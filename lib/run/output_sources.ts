/**
 * Finds the sources that a delivered file cites, and gives a text its own list of them.
 * @module
 */

import { appendFileSync, createReadStream } from "node:fs";
import { type Citation, citingMarkers, listSources } from "../core/sources.ts";

/** Such a file is of no use until it is finished, and its markers cannot be seen. */
export const PACKED = /\.(xlsx|docx|pptx|od[tsp]|zip|t?gz|bz2|xz|zst|tar|parquet|pdf)$/i;
const CARRIES_LIST = /\.(md|markdown|txt)$/i;
/** A longer line is searched in parts. */
const MAX_LINE_LENGTH = 2 ** 20;

/** `code` is all that the models wrote. A packed file is taken to cite every quote. */
export async function citedInFile(
  { name, path }: { name: string; path: string },
  citations: Citation[],
  code: string,
): Promise<Citation[]> {
  if (citations.length === 0 || PACKED.test(name)) return citations;
  const numbers = new Set<number>();
  for await (const text of textsOf(path)) {
    if (/\[\d/.test(text)) { for (const { n } of citingMarkers(text, code)) numbers.add(n); }
  }
  return citations.filter(({ n }) => numbers.has(n)).sort((a, b) => a.n - b.n);
}

/** A file's text in parts that end where a line does. */
async function* textsOf(path: string): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of createReadStream(path, "utf8")) {
    rest += chunk;
    const end = rest.lastIndexOf(rest.length > MAX_LINE_LENGTH ? " " : "\n") + 1 ||
      (rest.length > MAX_LINE_LENGTH ? rest.length : 0);
    yield rest.slice(0, end);
    rest = rest.slice(end);
  }
  yield rest;
}

/** Any other kind of file stays as it is. */
export function appendSources(name: string, path: string, cited: Citation[]): void {
  if (cited.length === 0 || !CARRIES_LIST.test(name)) return;
  const list = listSources(cited);
  // A quote is the user's text, and must not become a link, a picture or a tag.
  const markdown = list.replace(/[\\<`*]|\](?=\()/g, "\\$&").replace(/^/gm, "- ");
  appendFileSync(
    path,
    /\.txt$/i.test(name) ? `\n\nSources\n${list}\n` : `\n\n## Sources\n\n${markdown}\n`,
  );
}
