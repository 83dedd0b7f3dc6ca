/**
 * `deno task local-model URL MODEL [CASE…]` runs fast-rlm against a real OpenAI-compatible server.
 * A small model is often wrong, so the check is only that each run ends in an answer, a gap or a
 * clear stop. The logs are kept, to be read for replies that were misread.
 * @module
 */

import { join } from "node:path";
import { isJson } from "../lib/core/json.ts";
import { excerpt } from "../lib/core/text.ts";
import { Loopback } from "../lib/loopback/server.ts";

interface Case {
  query: string;
  /** Stands in for the root agent, since a small model seldom gets as far as a sub-call. */
  code?: string;
  /** Of each reply, so that a slow model ends soon. */
  maxTokens: number;
  expected: string;
}

const MAIN = join(import.meta.dirname!, "../main.ts");
const HUNG_MS = 15 * 60_000;
const REVIEWS = ["I love it, the best I ever had", "It broke at once, awful", "Works perfectly"];
const INPUT = Array.from({ length: 12 }, (_, n) => `Review ${n}: ${REVIEWS[n % 3]}`).join("\n");
const LABELS = `{"enum": ["positive", "negative"]}`;

const CASES: Record<string, Case> = {
  count: { query: "How many lines hold the word awful?", maxTokens: 150, expected: "4" },
  "cut-reply": { query: "Write a long report on the reviews.", maxTokens: 25, expected: "a stop" },
  map: {
    query: "Label the reviews.",
    code:
      `labels = await llm_map(context.splitlines(), "Is the review positive or negative?", ${LABELS})
FINAL("".join((label or "?")[0] for label in labels))`,
    maxTokens: 100,
    expected: "pnppnppnppnp",
  },
  values: {
    query: "Ask for values.",
    code: `person = {"type": "object", "required": ["name", "age"]}
FINAL([await llm_ask("Give the name and age in: Ann is 31.", person),
       await llm_ask("What is 6 times 7?", {"type": "integer"}),
       await llm_ask("Is this review positive or negative? It is awful.", ${LABELS})])`,
    maxTokens: 60,
    expected: '[{"name":"Ann","age":31},42,"negative"]',
  },
  loop: {
    query: "Repeat one word.",
    code: `FINAL(await llm_ask("Go on in the same way, without end: " + "la " * 200))`,
    maxTokens: 80,
    expected: "a gap",
  },
  crowd: {
    query: "Send prompts that fit the window one by one, but not together.",
    code: `await llm_ask("Say hi.")
asks = [llm_ask(f"Text {n}: {context * 12}\\nSay OK.", {"type": "string"}) for n in range(3)]
FINAL(len(await batch_llm_query(*asks)))`,
    maxTokens: 200,
    expected: "3",
  },
  overflow: {
    query: "Send too much.",
    code: `FINAL(await llm_ask("Sum this up. " + context * 400))`,
    maxTokens: 20,
    expected: "a gap",
  },
};

const [url, model, ...names] = Deno.args;
if (!url || !model || names.some((name) => !Object.hasOwn(CASES, name))) {
  console.error(`Usage: deno task local-model URL MODEL [${Object.keys(CASES).join("|")}]…`);
  Deno.exit(2);
}
// With no server, every run would end in a clear stop, and pass.
if (!await fetch(`${url}/models`).then(({ ok }) => ok, () => false)) {
  console.error(`No server is ready at ${url}`);
  Deno.exit(2);
}
const folder = await Deno.makeTempDir({ prefix: "rlm-local-model-" });
await Deno.writeTextFile(join(folder, "reviews.txt"), INPUT);

for (const name of names.length > 0 ? names : Object.keys(CASES)) {
  const start = performance.now();
  const { code, stdout, stderr } = await run(name, CASES[name]!);
  const { status, results, error, gaps = [] } = isJson(stdout) ? JSON.parse(stdout) : {};
  const isClear = (code === 0 || ([1, 3].includes(code) && error)) && !/^\s+at /m.test(stderr);
  console.log(
    `${isClear ? "ok  " : "FAIL"} ${name}: ${status ?? `exit ${code}`}, in ${
      Math.round((performance.now() - start) / 1000)
    } s`,
  );
  console.log(
    `     got ${excerpt(JSON.stringify(results ?? null), 80)}; right is ${CASES[name]!.expected}`,
  );
  for (const text of isClear ? [error ?? [], gaps].flat() : [stderr]) console.log(`     ${text}`);
  if (!isClear) Deno.exitCode = 1;
}
console.log(`The logs are in ${folder}/logs`);

async function run(
  name: string,
  { query, code, maxTokens }: Case,
): Promise<{ code: number; stdout: string; stderr: string }> {
  await using scripted = await Loopback.start(() => "```repl\n" + code + "\n```");
  const settings = {
    primary_agent: code ? "anthropic/scripted" : model,
    sub_agent: model,
    llm_kwargs: { max_tokens: maxTokens },
    max_calls_per_subagent: code ? 1 : 3,
    prefix: name,
  };
  await Deno.writeTextFile(join(folder, "config.json"), JSON.stringify(settings));
  const output = await new Deno.Command(Deno.execPath(), {
    args: [
      "run",
      "-A",
      MAIN,
      query,
      "--input-file",
      "reviews.txt",
      "--config",
      "config.json",
      "--json",
    ],
    cwd: folder,
    env: {
      RLM_MODEL_BASE_URL: url!,
      RLM_ANTHROPIC_BASE_URL: scripted.url,
      RLM_ANTHROPIC_API_KEY: "none",
    },
    signal: AbortSignal.timeout(HUNG_MS),
  }).output();
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) =>
    new TextDecoder().decode(bytes)
  );
  return { code: output.code, stdout: stdout!, stderr: stderr! };
}
