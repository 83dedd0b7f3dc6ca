/**
 * The SQL process.
 * @module
 */

import { DuckDBInstance } from "@duckdb/node-api";
import { messageOf } from "../../../core/errors.ts";
import { serveOrders } from "../../engine_process.ts";
import { inspect } from "./guard.ts";
import type { Order } from "./protocol.ts";
import { NO_EXTENSIONS, runQuery } from "./query.ts";

const options = { ...NO_EXTENSIONS, enable_external_access: "false", threads: "1" };
const parser = DuckDBInstance.create(":memory:", options).then((instance) => instance.connect());

serveOrders<Order>(async (order) => {
  try {
    const reading = await inspect(await parser, order.query);
    if (!("tables" in order)) {
      return { json: JSON.stringify([...new Set([...reading.tables, ...reading.files])]) };
    }
    const { rows, notes } = await runQuery(order, reading);
    return { json: `[${rows}]`, notes };
  } catch (error) {
    // Without the line that quotes our own SQL, or advice on options that the model did not set.
    const [message] = messageOf(error).split(/\n+(?:LINE \d+:|Possible (?:fixes|solutions)|Try )/i);
    throw new Error(message!.trim());
  }
});
