import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  allText,
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

const TOOLS = `import os
from json import dumps

def shout(text: str, times: int = 1) -> str:
    """Makes text loud."""
    return _mark(text.upper()) * times

async def key_length(): return len(os.environ["SERVICE_KEY"])

def _mark(text): return text + "!"
`;
const files = { "tools.py": TOOLS };
const SECRET = "s3cret-value-42";

Deno.test("a file's public functions join the REPL, and their secrets reach no prompt or log", async () => {
  const run = await fastRlm(["q", "--tools", "tools.py", "--verbosity", "full"], {
    files,
    config: { env_variables: { SERVICE_KEY: SECRET } },
    model: [
      repl("import os\nprint(dict(os.environ), await llm_ask(os.environ['SERVICE_KEY']))"),
      repl("FINAL([shout('a', 2), await key_length(), 'dumps' in dir(), '_mark' in dir()])"),
    ],
    ask: "ok",
  });
  assertAnswer(run, ["A!A!", SECRET.length, false, false]);
  assertMentions(
    allText(run.requests[0]),
    "shout(text: str, times: int = 1) -> str: Makes text loud.",
    "await key_length()",
  );
  const seen = [...run.requests.map(allText), readFileSync(run.logFile, "utf8"), run.stderr].join();
  assert.ok(!seen.includes(SECRET));
  assertMentions(seen, "[env:SERVICE_KEY]");
});

Deno.test("a child gets the tools that it is given or inherits, and no others", async () => {
  const model = repl(`def mine(): return 1
FINAL([await llm_query(1), await llm_query(2, tools=[shout, mine]), await llm_query(3, tools=[])])`);
  const child = repl(
    "FINAL([name for name in ('shout', 'key_length', 'mine') if name in globals()])",
  );
  const given = ["shout", "mine"];
  const args = ["q", "--tools", "tools.py"];
  assertAnswer(await fastRlm(args, { files, model, child }), [[], given, []]);
  const inherited = await fastRlm([...args, "--inherit-tools"], { files, model, child });
  assertAnswer(inherited, [["shout", "key_length"], given, []]);
  assertMentions(lastText(inherited.requests[1]), "Makes text loud");
  assertAnswer(await fastRlm([...args, "--no-enable-tools"], { files, model: child }), []);
});

Deno.test("a tools file that cannot load is refused, with the way out", async () => {
  const run = await fastRlm(["q", "--tools", "tools.py"], {
    files: { "tools.py": "import requests" },
  });
  assertRefused(run, "requests", "http_request");
  assertRefused(await fastRlm(["q", "--tools", "absent.py"]), "absent.py");
});

Deno.test("Python reaches the allowed hosts and no others, and a resume repeats no request", async () => {
  const hits = [];
  const serve = (name, respond) =>
    Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
      hits.push(name);
      return respond(request);
    });
  await using other = serve("other", () => new Response("private"));
  const otherUrl = `http://127.0.0.1:${other.addr.port}/`;
  await using allowed = serve(
    "allowed",
    async (request) =>
      request.method === "GET" ? Response.redirect(otherUrl) : Response.json([
        new URL(request.url).search,
        request.headers.get("x-a"),
        await request.json(),
      ]),
  );
  const host = `127.0.0.1:${allowed.addr.port}`;
  const code =
    `got = http_request("http://${host}/", "POST", params={"a": 1}, headers={"X-A": "b"}, json=[2]).json()
for url in ["${otherUrl}", "http://${host}/", "file://${host}/"]:
    try: http_request(url)
    except LLMError: got.append("refused")`;
  const first = await fastRlm(["q", "--allow-hosts", host], {
    model: [repl(code), repl("1"), { failure: "usage_limit" }],
  });
  assertExit(first, 3);
  const run = await fastRlm(["resume", first.logFile], { model: repl("FINAL(got)") });
  assertAnswer(run, ["?a=1", "b", [2], "refused", "refused", "refused"]);
  assert.deepEqual(hits, ["allowed", "allowed"]);
});

Deno.test("handing a child most of the context is refused at no cost, unless that is allowed", async () => {
  const options = {
    files: { "a.txt": "word ".repeat(4000) },
    model: repl(`results = await batch_llm_query(llm_query(context), llm_query(context[:9000]))
FINAL([str(result)[:33] for result in results])`),
    child: repl("FINAL(len(context))"),
  };
  const args = ["q", "--input-file", "a.txt"];
  const guarded = await fastRlm(args, options);
  assertBestEffort(guarded, ["[FAILED CALL: DELEGATION_REJECTED", "9000"]);
  assert.equal(guarded.requests.length, 3);
  assertAnswer(await fastRlm([...args, "--no-enable-compression-guard"], options), [
    "20000",
    "9000",
  ]);
});

Deno.test("without structured I/O, values arrive as JSON text and schemas are refused", async () => {
  const run = await fastRlm(["q", "--input-file", "a.json", "--no-enable-structured-io"], {
    files: { "a.json": '{"a": 1}' },
    model: [repl("await llm_ask('x', int)"), repl("FINAL([context, await llm_query([1])])")],
    child: repl("FINAL(context)"),
  });
  assertAnswer(run, ['{"a":1}', "[1]"]);
  assertMentions(lastText(run.requests[1]), "enable_structured_io");
});

Deno.test("the guard measures a gzipped input by its text, not its size on disk", async () => {
  const text = Array.from({ length: 50_000 }, (_, n) => `${n % 9000} line`).join("\n");
  const run = await fastRlm(["q", "--input-file", "a.log.gz"], {
    files: { "a.log.gz": gzipSync(text) },
    model: [repl("FINAL(await llm_query(context[:200_000]))")],
    child: repl("FINAL(len(context))"),
  });
  assertAnswer(run, 200_000);
});

Deno.test("a tools file may use dataclasses, and types that only a checker imports", async () => {
  const source = `from __future__ import annotations
import dataclasses, typing
if typing.TYPE_CHECKING: from decimal import Decimal
@dataclasses.dataclass
class Price: n: int
def price(n: Decimal) -> int: return Price(n).n`;
  const args = ["q", "--tools", "t.py"];
  for (const text of [source, source.replace(/.*\n/, "")]) {
    const run = await fastRlm(args, { files: { "t.py": text }, model: repl("FINAL(price(3))") });
    assertAnswer(run, 3);
    assertMentions(lastText(run.requests[0]), "price(n: Decimal) -> int");
  }
  const unset = await fastRlm(args, { files: { "t.py": "import os\nos.environ['KEY']" } });
  assertRefused(unset, "t.py, line 2", "--env-variables");
});

Deno.test("a secret that a cut would split is hidden first", async () => {
  const run = await fastRlm(["q", "--truncate-len", "100"], {
    config: { env_variables: { K: SECRET } },
    model: [repl("import os\nprint('x' * 40 + os.environ['K'] + 'x' * 99)"), repl("FINAL(1)")],
  });
  assertMentions(lastText(run.requests[1]), "x[env:K]x");
});

Deno.test("http_request takes forms, a timeout and other encodings, as requests does", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) =>
      new Response(Buffer.from(`é ${await request.text()} ${request.headers.get("n")}`, "latin1"), {
        headers: { "content-type": "text/plain; charset=iso-8859-1" },
      }),
  );
  const host = `127.0.0.1:${server.addr.port}`;
  const run = await fastRlm(["q", "--allow-hosts", host], {
    model: repl(
      `r = http_request("http://${host}", "post", data={"a": 1}, headers={"n": 2}, timeout=30)
FINAL([r.text, r.headers["Content-Type"][:10]])`,
    ),
  });
  assertAnswer(run, ["é a=1 2", "text/plain"]);
});
