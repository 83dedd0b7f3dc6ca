// Against the protocol's own reference server.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

const CONFIG = join(import.meta.dirname, "../../deno.json");
const everything = {
  command: Deno.execPath(),
  args: ["run", "-A", "--config", CONFIG, "@modelcontextprotocol/server-everything", "stdio"],
  env: {
    DENO_DIR: Deno.env.get("DENO_DIR"),
    NPM_CONFIG_REGISTRY: Deno.env.get("NPM_CONFIG_REGISTRY"),
  },
};

Deno.test("the six mcp functions work over stdio, and the server ends with the run", async () => {
  const run = await fastRlm(["q", "--verbosity", "full"], {
    config: { mcp_servers: { all: everything } },
    model: [repl(`uri = mcp_list_resources()[0]["uri"]
try: await mcp_call("all", "echo", message=1)
except LLMError as error: failure = error
FINAL([
    await mcp_call("all", "echo", message="hi"),
    sorted(mcp_list_tools("all")[0]),
    mcp_tool_schema("all.echo")["required"],
    len(await mcp_read_resource(uri)) > 0,
    "uriTemplate" in mcp_list_resource_templates()[0],
    type(failure).__name__,
])`)],
  });
  assertAnswer(run, [
    "Echo: hi",
    ["description", "name", "server"],
    ["message"],
    true,
    true,
    "LLMError",
  ]);
  assertMentions(lastText(run.requests[0]), "all: ", "echo");
  assertMentions(run.stderr, `May start only: ${Deno.execPath()}`);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("over HTTP the token stays out of the log, and a child has only what it is given", async () => {
  const token = "Bearer a-long-private-token";
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "test", version: "1" });
    server.registerTool("count", {}, () => ({ content: [], structuredContent: { n: 3 } }));
    return server;
  });
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) =>
      request.headers.get("authorization") === token
        ? handler.fetch(request)
        : new Response("no", { status: 401 }),
  );
  const entry = {
    url: `http://127.0.0.1:${server.addr.port}/mcp`,
    headers: { Authorization: token },
  };
  const run = await fastRlm(["q"], {
    config: { mcp_servers: { a: entry, b: entry } },
    model: repl("FINAL([await llm_query(1), await llm_query(2, mcp=['a'])])"),
    child: repl(`if context == 1: FINAL("mcp_call" in globals())
results = await batch_llm_query(mcp_call("a", "count"), mcp_call("b", "count"), llm_query(3, mcp=["b"]))
FINAL([r if isinstance(r, dict) else "refused" for r in results])`),
  });
  assertBestEffort(run, [false, [{ n: 3 }, "refused", "refused"]], "no server mcp:b");
  assert.ok(!readFileSync(run.logFile, "utf8").includes("private-token"));
});

Deno.test("a server that is missing or dies at its start is named before any model call", async () => {
  const withServer = (broken) => fastRlm(["q"], { config: { mcp_servers: { broken } } });
  assertRefused(await withServer({ command: "no-such-server" }), "no-such-server");
  const run = await withServer({ command: "sh", args: ["-c", "echo no licence >&2"] });
  assertExit(run, 1);
  assertMentions(run.stderr, '"broken"', "no licence");
});

Deno.test("a server's own log lines are ignored, even those that look like messages", async () => {
  const noise = `{"level":"info","msg":"speaking jsonrpc","jsonrpc":"soon"}`;
  const args = ["-c", `echo '${noise}'; exec "$@"`, "sh", everything.command, ...everything.args];
  const run = await fastRlm(["q"], {
    config: { mcp_servers: { noisy: { ...everything, command: "sh", args } } },
    model: [repl('FINAL(await mcp_call("noisy", "echo", message="hi"))')],
  });
  assertAnswer(run, "Echo: hi");
});
