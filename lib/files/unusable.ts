/**
 * Refuses, before anything is spent, an input that no run could answer from, and names the way out.
 * @module
 */

import { UsageError } from "../core/errors.ts";
import { listOf } from "../core/text.ts";
import type { Catalog } from "./catalog.ts";

const PIPE = '| fast-rlm "QUERY"';
const WAYS_IN: [schemes: RegExp, advice: string][] = [
  [/^(https?|s?ftp)$/, `Download it first, or pipe it in: curl -fsSL URL ${PIPE}`],
  [/^postgres/, `Export the rows: psql URL --csv -c "SELECT …" >rows.csv`],
  [/^(mysql|mariadb)/, `Export the rows: mysql --batch -e "SELECT …" >rows.tsv`],
  [/^(file|sqlite)$/, "Give the file's plain path"],
];

/** The message leaves the address out, since it may hold a password. */
export function refuseAddress(named: string): void {
  const scheme = named.match(/^([a-z][\w+.:-]*):\/\//i)?.[1]?.toLowerCase();
  if (!scheme) return;
  const advice = WAYS_IN.find(([schemes]) => schemes.test(scheme))?.[1] ??
    "Save the data as a file with that service's own tool, and name the file";
  throw new UsageError(`fast-rlm reads local files, not ${scheme}:// addresses. ${advice}`);
}

/** `agent` serves the sub-calls. The check ends at the first file that can be used. */
export async function refuseWordless(
  catalog: Catalog,
  agent: { name: string; takesImages?: boolean },
): Promise<void> {
  const { files } = catalog;
  const isSuspect = files.every(({ format }) =>
    format.isRecording || format.image && !agent.takesImages
  );
  if (files.length === 0 || !isSuspect) return;
  for (const [file, { format }] of files.entries()) {
    const { pages, problem } = await catalog.open(file);
    const isScan = pages.length > 0 && pages.every(({ flaw }) => flaw === "no text layer");
    if (!(format.image === "pages" ? isScan : problem)) return;
  }
  const advice = files.every(({ format }) => format.isRecording)
    ? "fast-rlm does not hear recordings. Make a transcript, as with whisper, and ask about that"
    : `${agent.name} cannot be shown images. Choose an agent that can with --sub-agent, such as ` +
      '"cli:claude-code?model=haiku", or add a text layer: ocrmypdf IN.pdf OUT.pdf';
  throw new UsageError(
    `There is no text in ${listOf(files.map(({ name }) => name))}, and ${advice}`,
  );
}
