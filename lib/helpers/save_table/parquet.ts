/**
 * Has DuckDB turn a CSV text into Parquet.
 * @module
 */

import { join } from "node:path";
import { DuckDBInstance, quotedString } from "@duckdb/node-api";

export interface ParquetOrder {
  /** With a header, and with every cell quoted but for NULL. */
  csv: string;
  columns: [name: string, type: string][];
  /** The run's temp folder. */
  folder: string;
}

export async function parquetOf({ csv, columns, folder }: ParquetOrder): Promise<Uint8Array> {
  using cleanup = new DisposableStack();
  const own = cleanup.adopt(
    Deno.makeTempDirSync({ dir: folder }),
    (path) => Deno.removeSync(path, { recursive: true }),
  );
  const [source, target] = [join(own, "rows.csv"), join(own, "rows.parquet")];
  Deno.writeTextFileSync(source, csv.toWellFormed());
  const options = { autoinstall_known_extensions: "false", temp_directory: own };
  const instance = cleanup.adopt(
    await DuckDBInstance.create(":memory:", options),
    (it) => it.closeSync(),
  );
  const connection = cleanup.adopt(await instance.connect(), (it) => it.closeSync());
  const types = columns.map(([name, type]) => `${quotedString(name)}: ${quotedString(type)}`);
  await connection.run(
    `COPY (FROM read_csv(${quotedString(source)}, columns = {${types}}, header = true,
    auto_detect = false, delim = ',', quote = '"', escape = '"', new_line = '\\r\\n',
    allow_quoted_nulls = false, max_line_size = 16000000)) TO ${
      quotedString(target)
    } (COMPRESSION zstd)`,
  );
  return Deno.readFileSync(target);
}
