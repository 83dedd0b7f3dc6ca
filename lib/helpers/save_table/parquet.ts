/**
 * Has DuckDB turn columns of JSON into Parquet.
 * @module
 */

import { join } from "node:path";
import { DuckDBInstance, quotedIdentifier, quotedString } from "@duckdb/node-api";

export interface ParquetOrder {
  /** `values` is a JSON list. */
  columns: { name: string; type: string; values: string }[];
  /** The run's temp folder. */
  folder: string;
}

export async function parquetOf({ columns, folder }: ParquetOrder): Promise<Uint8Array> {
  using cleanup = new DisposableStack();
  const own = cleanup.adopt(
    Deno.makeTempDirSync({ dir: folder }),
    (path) => Deno.removeSync(path, { recursive: true }),
  );
  const target = join(own, "rows.parquet");
  const sources = columns.map(({ name, type, values }, n) => {
    const path = join(own, `${n}.json`);
    Deno.writeTextFileSync(path, values);
    return `(SELECT v AS ${quotedIdentifier(name)} FROM read_json(${quotedString(path)},
      format = 'array', records = false, columns = {v: '${type}'}))`;
  });
  const options = { autoinstall_known_extensions: "false", temp_directory: own };
  const instance = cleanup.adopt(
    await DuckDBInstance.create(":memory:", options),
    (it) => it.closeSync(),
  );
  const connection = cleanup.adopt(await instance.connect(), (it) => it.closeSync());
  await connection.run(
    `COPY (FROM ${sources.join(" POSITIONAL JOIN ")}) TO ${
      quotedString(target)
    } (COMPRESSION zstd)`,
  );
  return Deno.readFileSync(target);
}
