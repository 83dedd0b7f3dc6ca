import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { stringify as toml } from "smol-toml";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { Loopback } from "../support/loopback.ts";
import {
  assertMentions,
  assertRefused,
  fastRlm,
  hang,
  lastText,
  offlineTest,
  play,
  repl,
  writeFiles,
} from "../support/mod.ts";

function serverOn(url) {
  const root = Deno.makeTempDirSync();
  writeFiles(root, { "project/a.txt": "12345", "secret.txt": "private" });
  Deno.symlinkSync(join(root, "secret.txt"), join(root, "project/link.txt"));
  return {
    command: Deno.execPath(),
    args: [
      "run",
      "-A",
      join(import.meta.dirname, "../../main.ts"),
      "mcp",
      "--primary-agent",
      "root",
    ],
    env: { ...Deno.env.toObject(), RLM_MODEL_BASE_URL: url, XDG_STATE_HOME: root },
    cwd: join(root, "project"),
  };
}

async function connect(script, change = () => ({})) {
  const loopback = await Loopback.start(play(script, "model"));
  const client = new Client({ name: "test", version: "1" });
  const server = serverOn(loopback.url);
  await client.connect(new StdioClientTransport({ ...server, ...change(server) }));
  return {
    cwd: server.cwd,
    state: server.env.XDG_STATE_HOME,
    ask: (input, options) => client.callTool({ name: "rlm_query", arguments: input }, options),
    [Symbol.asyncDispose]: () => client.close().then(() => loopback[Symbol.asyncDispose]()),
  };
}

Deno.test("rlm_query answers to a schema, with progress", async () => {
  await using server = await connect([repl("FINAL('five')"), repl("FINAL(len(context))")]);
  const messages = [];
  const result = await server.ask(
    { query: "q", inputs: ["a.txt"], output_schema: { type: "integer" } },
    { onprogress: ({ message }) => messages.push(message) },
  );
  assert.partialDeepStrictEqual(result, { content: [{ text: "5" }], isError: false });
  assertMentions(messages.join("\n"), "root step 1");
});

Deno.test("rlm_query reads nothing outside its folder, by path, glob or link", async () => {
  await using server = await connect([]);
  for (const input of ["../secret.txt", "../*.txt", "..", "link.txt", "-"]) {
    assert.equal((await server.ask({ query: "q", inputs: [input] })).isError, true, input);
  }
});

Deno.test("cancelling a call ends its model call, and the server goes on", async () => {
  const aborter = new AbortController();
  const hungUp = Promise.withResolvers();
  await using server = await connect([
    (_, signal) => (aborter.abort(), hang(signal).finally(hungUp.resolve)),
    repl("FINAL('next')"),
  ]);
  await assert.rejects(server.ask({ query: "q" }, { signal: aborter.signal }));
  await hungUp.promise;
  assert.equal((await server.ask({ query: "q" })).content[0].text, "next");
});

Deno.test("a call that was given up on goes on when it is repeated, and pays for nothing twice", async () => {
  const aborter = new AbortController();
  await using server = await connect([
    repl("FINAL(await llm_ask('a') + await llm_ask('b') + context)"),
    "A",
    (_, signal) => (aborter.abort(), hang(signal)),
    "B",
    repl("FINAL('afresh')"),
  ]);
  const request = { query: "q", inputs: ["a.txt"] };
  await assert.rejects(server.ask(request, { signal: aborter.signal }));
  assert.equal((await server.ask(request)).content[0].text, "AB12345");
  assert.equal((await server.ask(request)).content[0].text, "afresh");
});

offlineTest("the real claude hands a question to rlm_query, and gets its answer", async () => {
  const input = { query: "How long is it?", inputs: ["a.txt"] };
  const claude = play([
    { toolCall: { name: "mcp__rlm__rlm_query", input } },
    (request) => `Result: ${lastText(request)}`,
  ], "claude");
  await using loopback = await Loopback.start((request) =>
    request.model === "root" ? repl("FINAL(f'{len(context)} characters')") : claude(request)
  );
  const { cwd, ...rlm } = serverOn(loopback.url);
  const home = Deno.makeTempDirSync();
  const { env } = await plantHome(CLI_SETUPS["claude-code"], { home, url: loopback.url });
  writeFiles(home, { "mcp.json": JSON.stringify({ mcpServers: { rlm } }) });
  const { stdout } = await new Deno.Command("claude", {
    args: [
      "-p",
      "Ask rlm.",
      "--strict-mcp-config",
      "--mcp-config",
      join(home, "mcp.json"),
      "--allowedTools",
      "mcp__rlm__*",
    ],
    env,
    cwd,
  }).output();
  assertMentions(new TextDecoder().decode(stdout), "5 characters");
});

Deno.test("rlm_query tells its caller what is missing, with or without the model's excuse", async () => {
  const attempt = "await batch_llm_query(llm_ask('a'))";
  const failure = { failure: "rejected" };
  await using server = await connect([
    ...[repl(attempt), failure, repl("FINAL(1)")],
    ...[repl(attempt), failure, repl("FINAL(2, despite='a is a duplicate')")],
  ]);
  for (const [status, results] of [["stopped", 1], ["answered", 2]]) {
    const { isError, content, structuredContent } = await server.ask({ query: "q" });
    assert.equal(isError, status === "stopped");
    assert.partialDeepStrictEqual(structuredContent, { status, results, sources: [], files: [] });
    const text = content.map(({ text }) => text).join("\n");
    for (const told of [text, structuredContent.gaps.join()]) assertMentions(told, "1 sub-call");
    if (!isError) assertMentions(text + structuredContent.notes, /duplicate[^]*duplicate/);
  }
});

Deno.test("a caller follows up on its run by id, but not on one that the user made", async () => {
  await using server = await connect([
    repl("n = 2\nFINAL(n)"),
    repl("FINAL(0)"),
    repl("FINAL(n * len(context))"),
  ]);
  const { content, structuredContent: { run_id } } = await server.ask({
    query: "q",
    inputs: ["a.txt"],
  });
  assertMentions(content.at(-1).text, `follow_up: "${run_id}"`);
  await server.ask({ query: "another" });
  assert.equal((await server.ask({ query: "and?", follow_up: run_id })).content[0].text, "10");

  const asUser = (args, model) =>
    fastRlm(args, { cwd: server.cwd, env: { XDG_STATE_HOME: server.state }, model });
  assertMentions((await asUser(["-c", "and?"])).stderr, "no run");
  await asUser(["Read it", "../secret.txt"], repl("kept = context\nFINAL(0)"));
  const [{ id }] = (await asUser(["runs", "--json"])).json;
  const refused = await server.ask({ query: "and?", follow_up: id });
  assertMentions(refused.content[0].text, "not made by a server of these folders");
});

Deno.test("a model call that outlasts the client's patience is not thrown away", async () => {
  const [asked, reply] = [Promise.withResolvers(), Promise.withResolvers()];
  await using server = await connect([() => (asked.resolve(), reply.promise)]);
  const ask = (options) => server.ask({ query: "q" }, options);
  await assert.rejects(ask({ timeout: 200 }), /timed out/i);
  await asked.promise;
  await assert.rejects(ask({ timeout: 200 }), /timed out/i);
  reply.resolve(repl("FINAL('slow')"));
  assert.equal((await ask()).content[0].text, "slow");
});

Deno.test("started in /, as by a desktop client, it works in its root, and needs one", async () => {
  const inRoot = ({ args, cwd }) => ({ args: [...args, "--root", cwd], cwd: "/" });
  await using server = await connect(repl("FINAL(context)"), inRoot);
  const { structuredContent } = await server.ask({ query: "q", inputs: ["a.txt"] });
  assert.equal(structuredContent.results, "12345");
  assertMentions(structuredContent.log_file, join(server.cwd, "logs"));
  assertRefused(await fastRlm(["mcp"], { cwd: "/" }), "--root");
});

offlineTest("codex exec may call rlm_query with no approval", async () => {
  const input = { query: "How long is it?", inputs: ["a.txt"] };
  const codex = play([
    { toolCall: { namespace: "mcp__rlm", name: "rlm_query", input } },
    (request) => `Result: ${lastText(request)}`,
  ], "codex");
  await using loopback = await Loopback.start((request) =>
    request.model === "root" ? repl("FINAL(f'{len(context)} characters')") : codex(request)
  );
  const { cwd, ...rlm } = serverOn(loopback.url);
  const home = Deno.makeTempDirSync();
  const { env } = await plantHome(CLI_SETUPS.codex, { home, url: loopback.url });
  const config = toml({ mcp_servers: { rlm: { ...rlm, required: true } } });
  Deno.writeTextFileSync(join(home, ".codex/config.toml"), config, { append: true });
  const args = ["exec", "--skip-git-repo-check", "-m", "gpt-5.5", "Ask rlm."];
  const { stdout } = await new Deno.Command("codex", { args, env, cwd }).output();
  assertMentions(new TextDecoder().decode(stdout), "5 characters");
});
