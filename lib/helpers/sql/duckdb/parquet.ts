/**
 * Parquet, whose columns have types already.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { Columns } from "../tables/columns.ts";
import { literal } from "../tables/quoting.ts";
import type { Links } from "./links.ts";
import type { Table } from "./protocol.ts";
import { filenameOption, type Source } from "./source.ts";

export class ParquetSource implements Source {
  readonly columns = new Columns();
  readonly notes: string[] = [];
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
    return `${select}, ${filenameOption(this.#table.isGlob, names)})`;
  }

  recover(): boolean {
    return false;
  }
}
