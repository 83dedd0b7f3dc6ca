/**
 * A book's chapters, in reading order.
 * @module
 */

import { htmlText } from "./html.ts";
import type { FileBytes, Reading } from "./job.ts";
import { openPackage, partAt } from "./office/package.ts";

export async function* readEpub(source: FileBytes, reading: Reading): AsyncGenerator<string> {
  using book = await openPackage(source);
  const textOf = async (part: string): Promise<string> =>
    (await Array.fromAsync(book.text(part))).join("");
  const [root] = await book.all("META-INF/container.xml", ["rootfile"]);
  const index = root?.attributes["full-path"] ?? "";
  const entries = await book.all(index, ["item", "itemref"]);
  const parts = new Map(
    entries.map(({ attributes: { id, href = "" } }) => [id, partAt(index, href)]),
  );
  const chapters = entries.filter(({ tag }) => tag === "itemref")
    .map(({ attributes }) => parts.get(attributes.idref) ?? "");
  if (chapters.length === 0) throw new Error("it holds no chapter");

  const locked = await book.all("META-INF/encryption.xml", ["CipherReference"]);
  if (locked.some(({ attributes }) => chapters.includes(partAt("", attributes.URI ?? "")))) {
    throw new Error("it is locked with DRM");
  }
  const sheets = [...parts.values()].filter((part) => part.endsWith(".css"));
  const css = (await Promise.all(sheets.map(textOf))).join("\n");
  for (const [done, chapter] of chapters.entries()) {
    if (!book.has(chapter)) reading.missing(`it lacks its part ${chapter}`);
    yield htmlText(await textOf(chapter), css);
    reading.progress(done, chapters.length);
  }
}
