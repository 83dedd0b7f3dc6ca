/**
 * The SQL process.
 * @module
 */

import { DuckDBInstance } from "@duckdb/node-api";
import { serveOrders } from "../../engine_process.ts";
import { identifier } from "../tables/quoting.ts";
import { inspect } from "./guard.ts";
import type { Order } from "./protocol.ts";
import { NO_EXTENSIONS, runQuery, withoutAdvice } from "./query.ts";

const options = { ...NO_EXTENSIONS, enable_external_access: "false", threads: "1" };
const parser = DuckDBInstance.create(":memory:", options).then((instance) => instance.connect());

serveOrders<Order>(async (order) => {
  try {
    const whole = "tables" in order && `FROM ${identifier(order.tables[0]?.name ?? "")}`;
    const reading = await inspect(await parser, order.query ?? whole as string);
    if (!("tables" in order)) {
      return { json: JSON.stringify([...new Set([...reading.tables, ...reading.files])]) };
    }
    return await runQuery(order, reading);
  } catch (error) {
    throw new Error(withoutAdvice(error));
  }
});
