/**
 * The files that one query may read, as links in the working directory. So DuckDB's messages and
 * its `filename` column give the names that the model knows, and none of the host's.
 * @module
 */

import { existsSync } from "node:fs";
import { dirname } from "node:path";

export class Links implements Disposable {
  readonly names = new Set<string>();
  readonly #folder: string;

  constructor(parent: string) {
    this.#folder = Deno.makeTempDirSync({ dir: parent, prefix: "tables-" });
    Deno.chdir(this.#folder);
  }

  /** Gives what to call the file in SQL. */
  add(name: string, path: string): string {
    let link = name.replace(/^~/, "./~");
    // One file may be read in two forms, such as a workbook's sheets.
    while (existsSync(link) && Deno.readLinkSync(link) !== path) link += "_";
    if (!this.names.has(link)) {
      Deno.mkdirSync(dirname(link), { recursive: true });
      Deno.symlinkSync(path, link);
      this.names.add(link);
    }
    return link;
  }

  [Symbol.dispose](): void {
    Deno.chdir("/");
    Deno.removeSync(this.#folder, { recursive: true });
  }
}
