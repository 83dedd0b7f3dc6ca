// Replies and errors as real models and servers write them.
import assert from "node:assert/strict";
import {
  allText,
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  itemsOf,
  repl,
} from "../support/mod.ts";

const DRAFT = repl("FINAL('draft')");
const REAL = repl("FINAL('real')");
const failures = (run) => run.log.flatMap(({ failure }) => failure ?? []);

Deno.test("reasoning in the text is neither run nor returned, with or without its opening tag", async () => {
  const ask = ["So:\n</think>\n\na", "Hm.</think>b", "<think>x</think>c", "[THINK]x[/THINK]d"];
  const code = "FINAL([await llm_ask(str(n)) for n in range(4)])";
  const run = await fastRlm(["q", "--json"], { model: `${DRAFT}\n</think>\n\n${repl(code)}`, ask });
  assert.deepEqual(run.json.results, ["a", "b", "c", "d"]);
});

Deno.test("reasoning that reaches the output limit holds no answer", async () => {
  const cut = { text: `Perhaps\n${DRAFT}\nor`, truncated: true };
  const model = [`<think>${DRAFT}`, `Look.</think>${repl("1")}`, cut, `Now.</think>${REAL}`];
  assertAnswer(await fastRlm(["q"], { model }), "real");
});

Deno.test("a closing tag in code, or in data that a sub-call quotes, is text", async () => {
  const code =
    `said = await llm_ask("Repeat: a </think> b")\nFINAL(said.split("</think>")[0] + "!")`;
  assertAnswer(await fastRlm(["q"], { model: repl(code), ask: "a </think> b" }), "a !");
});

Deno.test("a value with a polite sentence after it takes one call", async () => {
  const run = await fastRlm(["q"], {
    model: repl(`FINAL((await llm_ask("x", {"type": "object"}))["n"])`),
    ask: ['{"n": 7}\n\nLet me know if you need anything else!'],
  });
  assertAnswer(run, 7);
});

Deno.test("content may come as a list of parts", async () => {
  const content = [{ type: "thinking" }, { type: "text", text: REAL }];
  const model = { status: 200, body: { choices: [{ message: { content } }] } };
  assertAnswer(await fastRlm(["q"], { model }), "real");
});

Deno.test("a page in place of a reply is tried again, and names the base URL", async () => {
  const run = await fastRlm(["q"], { model: [{ status: 200, body: "<html>Welcome" }, REAL] });
  assertAnswer(run, "real");
  assertMentions(run.stderr, "Welcome", "base URL");
});

Deno.test("a provider's reason is found inside OpenRouter's and Google's wrappers", async () => {
  const raw = JSON.stringify({ error: "This model's maximum prompt length is 131072" });
  const error = { code: 400, message: "Provider returned error", metadata: { raw } };
  const details = [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProject" }] }];
  const daily = [{ error: { message: "Quota exceeded. Please retry in 5s.", details } }];
  const run = await fastRlm(["q"], {
    model: repl("for text in 'abc':\n  try: await llm_ask(text)\n  except Exception: pass"),
    ask: [{ status: 400, body: { error } }, { status: 200, body: { error } }, {
      status: 429,
      body: daily,
    }],
  });
  assertExit(run, 3);
  assert.deepEqual(failures(run), ["too_long", "too_long", "usage_limit"]);
  assertMentions(run.stderr, "maximum prompt length");
});

Deno.test("credit that covers only a shorter reply is used, until it covers none", async () => {
  const runWith = (credit) =>
    fastRlm(["q"], {
      model({ body }) {
        if (JSON.parse(body).max_tokens <= credit) return REAL;
        const message = `You requested up to 65536 tokens, but can only afford ${credit}.`;
        return { status: 402, body: { error: { code: 402, message } } };
      },
    });
  assertAnswer(await runWith(30_104), "real");
  assertExit(await runWith(222), 3);
});

Deno.test("a port that refuses is named as the cause", async () => {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  listener.close();
  const env = { RLM_MODEL_BASE_URL: `http://127.0.0.1:${listener.addr.port}` };
  const run = await fastRlm(["q", "--api-max-retries", "0"], { env });
  assertExit(run, 1);
  assertMentions(run.stderr, /refused/i);
});

/** As Ollama does: drops the oldest messages, then half of the last, and counts what is left. */
function withWindow(window, respond) {
  return (request) => {
    const messages = [...request.messages];
    const count = () => Math.ceil(allText({ ...request, messages }).length / 4);
    while (count() > window && messages.length > 1) messages.shift();
    const isWhole = count() <= window && messages.length === request.messages.length;
    const input = count() > window ? window / 2 + 2 : count();
    return { text: isWhole ? respond(request) : repl("FINAL('lost')"), usage: { input } };
  };
}

Deno.test("a history that the server cuts in silence is shortened, and the task survives", async () => {
  const steps = [...Array(3).fill(repl("print('some words ' * 700)")), REAL];
  const run = await fastRlm(["q"], { model: withWindow(4096, () => steps.shift()) });
  assertAnswer(run, "real");
  assertMentions(run.stderr, "OLLAMA_CONTEXT_LENGTH");
});

Deno.test("a pack that the server cuts in silence is split", async () => {
  const code = `items = [f"{n} " + "some words " * 30 for n in range(100)]
FINAL(sum(await llm_map(items, "Is it?", {"type": "boolean"})))`;
  const ask = withWindow(
    4096,
    (request) => itemsOf(request).map(([id]) => `${id}|true`).join("\n"),
  );
  const run = await fastRlm(["q"], { model: repl(code), ask });
  assertAnswer(run, 100);
  assert.deepEqual([...new Set(failures(run))], ["too_long"]);
});

Deno.test("Ollama's own window shows the loss of a short task, which its count alone hides", async () => {
  // Digits take a token each, far more than our lowest estimate.
  const steps = [[repl("print('7' * 3000)"), 1100], [repl("FINAL('lost')"), 4050], [REAL, 1800]];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    if (url.endsWith("/api/ps")) {
      return Response.json({ models: [{ name: "root:latest", context_length: 4096 }] });
    }
    const [content, prompt_tokens] = steps.shift();
    const usage = { prompt_tokens, completion_tokens: 9 };
    return Response.json({
      system_fingerprint: "fp_ollama",
      choices: [{ message: { content } }],
      usage,
    });
  });
  const env = { RLM_MODEL_BASE_URL: `http://127.0.0.1:${server.addr.port}/v1` };
  assertAnswer(await fastRlm(["q"], { env }), "real");
});

Deno.test("a small model's half-filled and garbled packs are asked again, and none is misread", async () => {
  const garbled = [
    (items) => ({
      text: items.slice(0, 3).map(([id, item]) => `${id}|${item}: even`).join("\n"),
      truncated: true,
    }),
    ([[id]]) => `${id}: even`,
  ];
  const right = (items) =>
    items.map(([id, item]) => `${id}|${item.at(-1) % 2 ? "odd" : "even"}`).join("\n");
  const ask = [garbled[0], right, garbled[1], right, right];
  const code =
    `FINAL(await llm_map([f"Review {n}" for n in range(8)], "?", {"enum": ["odd", "even"]}))`;
  const run = await fastRlm(["q", "--json"], {
    model: repl(code),
    ask: (request) => ask.shift()(itemsOf(request)),
  });
  assert.deepEqual(run.json.results, Array(4).fill(["even", "odd"]).flat());
});
