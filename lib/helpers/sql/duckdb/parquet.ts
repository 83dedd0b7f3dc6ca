/**
 * Parquet, whose columns have types already.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { literal } from "../tables/quoting.ts";
import type { Links } from "./links.ts";
import type { Table } from "./protocol.ts";
import { addsFilename, type TableSource } from "./source.ts";
import { Typing } from "./typing.ts";

export class ParquetSource implements TableSource {
  readonly typing = new Typing();
  readonly #table: Table;
  #links: string[] = [];

  constructor(table: Table) {
    this.#table = table;
  }

  link(links: Links): void {
    this.#links = this.#table.parts.map(({ name, path }) => links.add(name, path));
  }

  async select(connection: DuckDBConnection): Promise<string> {
    const select = `SELECT * FROM read_parquet([${this.#links.map(literal)}], union_by_name = true`;
    const described = await connection.runAndReadAll(`DESCRIBE ${select})`);
    const names = described.getRows().map(([name]) => String(name));
    return `${select}, filename = ${addsFilename(this.#table.isGlob, names)})`;
  }

  recover(): boolean {
    return false;
  }

  guesses(): [] {
    return [];
  }
}
