import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runningPids } from "../support/spawned.ts";
import { enginesOn } from "./support.ts";

const TABLE = "id\n1\n";
const ENDLESS = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1";

Deno.test("SQL reads the selected files and no other, and writes none", async () => {
  await using engines = await enginesOn({ "a.csv": TABLE, ".env": "secret" }, {
    others: { "other.csv": "secret\n1\n" },
  });
  const { root, dir } = engines;
  const own = "read_csv('a.csv', header = true)";
  const overwrite = `COPY (FROM ${own} LIMIT 0) TO 'a.csv' (use_tmp_file false)`;
  const refused = {
    [`FROM '${root}/other.csv'`]: /Permission Error/,
    [`FROM read_csv('${dir}/.env', header = false)`]: /Permission Error/,
    [`FROM read_csv('${root}/' || '*.csv', header = false)`]: /Permission Error/,
    [`FROM read_text('${dir}/.env')`]: /no read_text/,
    [`FROM glob('${root}/*')`]: /no glob/,
    [overwrite]: /one SELECT/,
    [`EXPLAIN ANALYZE ${overwrite}`]: /one SELECT/,
    [`WITH x AS (${overwrite}) FROM x`]: /one SELECT/,
    [`SELECT (WITH x AS (${overwrite}) FROM x)`]: /one SELECT/,
    [`FROM ${own}; ${overwrite}`]: /one SELECT/,
    [`FROM ${own}, query($$WITH x AS (${overwrite}) FROM x$$)`]: /no query/,
    [`COPY (SELECT 1) TO '${root}/new.csv'`]: /one SELECT/,
    [`ATTACH '${root}/new.db'`]: /one SELECT/,
    "SET enable_external_access = true": /one SELECT/,
    "FROM enable_logging()": /no enable_logging/,
    "SELECT current_setting('allowed_paths')": /no current_setting/,
    "WITH pg_settings AS (FROM pg_settings) FROM pg_settings": /kept for DuckDB's own/,
    "FROM (WITH duckdb_databases AS (SELECT 1) SELECT 1), duckdb_databases":
      /kept for DuckDB's own/,
    "SELECT pg_get_viewdef(1)": /no pg_get_viewdef/,
    "INSTALL httpfs": /one SELECT/,
    "LOAD httpfs": /one SELECT/,
    "SELECT excel_text(1, '0')": /not in the catalog|does not exist/,
  };
  for (const [query, why] of Object.entries(refused)) {
    await assert.rejects(engines.rows(query), why, query);
  }
  assert.equal(readFileSync(join(dir, "a.csv"), "utf8"), TABLE);
  assert.deepEqual(readdirSync(root).sort(), ["in", "other.csv"]);
  assert.deepEqual(await engines.rows(`FROM ${own};`), [{ id: 1 }]);
});

Deno.test("SQL opens no socket", async () => {
  let requests = 0;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => {
    requests++;
    return new Response(TABLE);
  });
  await using engines = await enginesOn({ "a.csv": TABLE });
  const url = `http://127.0.0.1:${server.addr.port}/a.csv`;
  await assert.rejects(engines.rows(`FROM '${url}'`));
  await assert.rejects(engines.rows(`FROM read_csv('${url}', header = true)`));
  assert.equal(requests, 0);
});

Deno.test("the SQL process has none of the user's environment", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  Deno.env.set("ENGINES_TEST_VALUE", "planted");
  await using engines = await enginesOn({ "a.csv": TABLE });
  await engines.rows("SELECT 1");
  const [pid] = runningPids()
    .filter((pid) =>
      readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("--internal=helpers/sql")
    );
  assert.doesNotMatch(readFileSync(`/proc/${pid}/environ`, "utf8"), /planted/);
});

Deno.test("a query stops at each limit, or when it is cancelled, and the next one runs", async () => {
  await using engines = await enginesOn({ "a.csv": TABLE }, { limits: { maxMemoryMb: 200 } });
  await assert.rejects(
    engines.rows("SELECT md5(repeat('x', 1000000000 + id)) FROM 'a.csv'"),
    /needs more than 200 MB|Out of Memory/,
  );
  await assert.rejects(engines.query(ENDLESS, AbortSignal.timeout(1000)), { name: "TimeoutError" });
  assert.deepEqual(await engines.rows("FROM 'a.csv'"), [{ id: 1 }]);

  await using roomy = await enginesOn({ "a.csv": TABLE });
  await assert.rejects(
    roomy.rows("SELECT repeat('x', 1000) FROM range(1000000000)"),
    /too large to return.*ORDER BY random\(\) LIMIT/,
  );
  await using brief = await enginesOn({ "a.csv": TABLE }, { limits: { execTimeoutMs: 1000 } });
  await assert.rejects(brief.rows(ENDLESS), /ran for more than 1 s/);
});
