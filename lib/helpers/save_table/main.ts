/**
 * The process that writes a workbook or a Parquet file, and answers with its bytes in base64.
 * @module
 */

import { serveOrders } from "../engine_process.ts";
import type { ParquetOrder } from "./parquet.ts";

serveOrders<{ sheets: string } | ParquetOrder>(async (order) => {
  const bytes = "sheets" in order
    ? await (await import("./workbook.ts")).workbookOf(JSON.parse(order.sheets))
    : await (await import("./parquet.ts")).parquetOf(order);
  return { json: `"${bytes.toBase64()}"` };
});
