import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../../lib/samples/random.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  hang,
  lastText,
  mapping,
  repl,
  startFastRlm,
  turnOf,
} from "../support/mod.ts";

// Later prompts depend on `random` and on the order in which Python sees the replies.
const ROOT_TURNS = [
  `import asyncio, random
calls = [llm_ask(f"{i}:{random.random()}") for i in range(6)] + [llm_ask("same"), llm_ask("same")]
seen = [await call for call in asyncio.as_completed(calls)]`,
  `children = await batch_llm_query(*[llm_query(n) for n in range(2)])
last = await llm_ask("|".join(sorted(seen)) + str(random.random()))`,
  "FINAL([len(seen), children, last.count('|')])",
];
const ANSWER = [8, ["re:child 0", "re:child 1"], 7];
const CALLS = 16;

const scripts = {
  model: (request) => repl(ROOT_TURNS[turnOf(request)]),
  child: repl("FINAL(await llm_ask(f'child {context}'))"),
  ask: (request) => sleep(Math.random() * 30, `re:${lastText(request)}`),
};

function finishedCalls(logFile) {
  const lines = readFileSync(logFile, "utf8").split("\n");
  return lines.filter((line) => /"model_call".*"reply":.*\}$/.test(line))
    .map((line) => JSON.parse(line).key);
}

for (const seed of [1, 2, 3, 4, 5, 6]) {
  Deno.test(`a run killed twice gives the same answer and repeats no call (seed ${seed})`, async () => {
    const random = seededRandom(seed * 7919);
    let [args, logFile] = [["q"], undefined];
    for (let kills = 0; kills < 2; kills++) {
      let countdown = random.int(1, 7);
      const deadly = (script) => (request, signal) => {
        if (--countdown === 0) started.kill("SIGKILL");
        if (countdown <= 0) return hang(signal);
        return typeof script === "function" ? script(request) : script;
      };
      const entries = Object.entries(scripts).map(([name, script]) => [name, deadly(script)]);
      const started = await startFastRlm(args, Object.fromEntries(entries));
      const killed = await started.finished;
      assert.deepEqual([killed.code, killed.leftovers], [137, []]);
      logFile ??= killed.logFile;
      appendFileSync(logFile, '{"level":30,"event_type":"model_ca');
      args = ["resume", logFile];
    }
    const before = finishedCalls(logFile).length;
    const run = await fastRlm([...args, "--json"], scripts);
    assert.deepEqual(run.json.results, ANSWER);
    assert.equal(run.requests.length, CALLS - before);
    assert.equal(run.json.usage.calls, CALLS);
    assert.equal(new Set(finishedCalls(logFile)).size, CALLS);
  });
}

Deno.test("a stop prints the command that goes on, and the budget counts the whole run", async () => {
  let run = await fastRlm(["q", "--max-global-calls", "5"], scripts);
  for (const [calls, code] of [[5, 3], [6, 0]]) {
    assertExit(run, 3);
    const args = run.stderr.match(/^To go on: .* (resume .*)$/m)[1].split(" ");
    run = await fastRlm(args, scripts);
    assert.deepEqual([run.requests.length, run.code], [calls, code]);
  }
  assertAnswer(run, ANSWER);
});

Deno.test("a run that has answered gives its answer again for nothing", async () => {
  const first = await fastRlm(["q"], { model: repl("FINAL(10**20)") });
  const again = await fastRlm(["resume", first.logFile], { model: [] });
  assert.equal(again.stdout, "100000000000000000000\n");
});

Deno.test("a failure that the run got past is replayed, and any other is tried again", async () => {
  const first = await fastRlm(["q", "--api-max-retries", "0"], {
    model: [
      repl("a = await batch_llm_query(llm_ask('mended'))"),
      repl("again = await llm_ask('mended')"),
      repl("b = await batch_llm_query(llm_ask('open'))"),
      repl("guess = 1"),
      { failure: "usage_limit" },
    ],
    ask: [{ failure: "cut_stream" }, "second try", { failure: "cut_stream" }],
  });
  assertExit(first, 3);
  const run = await fastRlm(["resume", first.logFile], {
    model: [repl("FINAL([type(a[0]).__name__, again, b[0], 'guess' in dir()])")],
    ask: ["now it works"],
  });
  assertAnswer(run, ["LLMError", "second try", "now it works", false]);
});

Deno.test("a child that ran out of turns goes on from its last when it is given more", async () => {
  const first = await fastRlm(["q", "--max-calls", "2"], {
    model: [repl("[r] = await batch_llm_query(llm_query(1))"), repl("1"), repl("2")],
    child: [repl("n = 4"), repl("n += 1")],
  });
  const run = await fastRlm(["resume", first.logFile, "--max-calls", "4"], {
    model: [repl("FINAL(r)")],
    child: [repl("FINAL(n)")],
  });
  assertAnswer(run, 5);
});

Deno.test("stdin is resumed from its copy, and a changed file is refused by name", async () => {
  const model = () => [repl("n = len(context)"), { failure: "usage_limit" }];
  const piped = await fastRlm(["q"], { stdin: "12345", model: model() });
  assertAnswer(await fastRlm(["resume", piped.logFile], { model: repl("FINAL(n)") }), 5);

  const stopped = await fastRlm(["q"], { stdin: "12345", model: model() });
  const elsewhere = { env: { XDG_STATE_HOME: Deno.makeTempDirSync() } };
  assertRefused(await fastRlm(["resume", stopped.logFile], elsewhere), "piped input", ".stdin");

  const named = await fastRlm(["q", "--input-file", "a.txt"], {
    files: { "a.txt": "one" },
    model: model(),
  });
  writeFileSync(join(named.dir, "a.txt"), "two");
  assertRefused(await fastRlm(["resume", named.logFile]), "changed", "a.txt");
  writeFileSync(join(named.dir, "a.txt"), "one");
  assertAnswer(await fastRlm(["resume", named.logFile], { model: repl("FINAL(n)") }), 3);
});

Deno.test("a run resumes though its input folder holds its session, or a variable's value", async () => {
  const variables = ["--env-variables", '{"PROJECT": "billing-api"}'];
  const first = await fastRlm(["q", "--input-file", ".", "--session-dir", "s", ...variables], {
    files: { "billing-api.log": "x" },
    model: [repl("name = await llm_query(list(context))"), { failure: "usage_limit" }],
    child: repl("FINAL(context[0])"),
  });
  const run = await fastRlm(["resume", first.logFile, ...variables], {
    model: repl("FINAL(name)"),
  });
  assertAnswer(run, "billing-api.log");
});

Deno.test("tools come back only for this user's own run, or when given again", async () => {
  const first = await fastRlm(["q", "--tools", "t.py"], {
    files: { "t.py": "def seven(): return 7" },
    model: [{ failure: "usage_limit" }],
  });
  const model = repl("FINAL(seven())");
  const text = readFileSync(first.logFile, "utf8");
  const foreign = text.replaceAll(first.log[0].run_id, "foreign")
    .replace('"settings":{', '"settings":{"tools":["t.py"],');
  const files = { "foreign.jsonl": foreign };
  assertRefused(await fastRlm(["resume", "foreign.jsonl"], { files }), "tools");
  const tools = ["--tools", join(first.dir, "t.py")];
  assertAnswer(await fastRlm(["resume", "foreign.jsonl", ...tools], { files, model }), 7);
  writeFileSync(tools[1], "def seven(): return 8");
  assertRefused(await fastRlm(["resume", first.logFile]), "changed", "t.py");
  writeFileSync(tools[1], "def seven(): return 7");
  assertAnswer(await fastRlm(["resume", first.logFile], { model }), 7);
});

Deno.test("a run that is still going cannot be resumed beside itself", async () => {
  let second;
  const started = await startFastRlm(["q"], {
    async model() {
      const [log] = [...Deno.readDirSync(join(started.dir, "logs"))]
        .filter(({ name }) => name.endsWith(".jsonl"));
      second = await fastRlm(["resume", join(started.dir, "logs", log.name)]);
      return repl("FINAL(1)");
    },
  });
  assertAnswer(await started.finished, 1);
  assertRefused(second, "still going");
});

Deno.test("the log grows with the replies, not with the square of the history", async () => {
  const run = await fastRlm(["q", "--max-calls", "41"], {
    model: (request) => repl(turnOf(request) < 40 ? "print('x' * 5000)" : "FINAL(1)"),
  });
  assertAnswer(run, 1);
  assert.ok(Deno.statSync(run.logFile).size < 40 * 7000);
  assertMentions(lastText(run.requests.at(-1)), "Turns left: 1");
});

Deno.test("masked values change nothing in a replay, and every log line stays JSON", async () => {
  const variables = ["--env-variables", '{"STAGE": "production", "ACCOUNT": 123456789}'];
  const question = ["Count production", "a.txt", "--instruction", "Only production counts"];
  const first = await fastRlm([...question, ...variables], {
    files: { "a.txt": "production production [env:STAGE]" },
    model: [
      repl(`counts = [context.count("production"), context.count("[env:STAGE]")]
found = [await llm_ask("a"), await llm_query(1), *await llm_map(["b"], "Say it.")]
print(context)`),
      { failure: "usage_limit" },
    ],
    child: repl("import os\nFINAL(int(os.environ['ACCOUNT']))"),
    ask: ["production", mapping(() => "production")],
  });
  const answer = [[2, 1], ["production", 123456789, "production"]];
  const model = [repl("FINAL([counts, found])")];
  assertAnswer(await fastRlm(["resume", first.logFile, ...variables], { model }), answer);
  assertAnswer(await fastRlm(["resume", first.logFile, ...variables]), answer);
  assertRefused(await fastRlm(["resume", first.logFile]), "env_variables");
  assert.doesNotMatch(JSON.stringify(first.log), /production|123456789/);
});

Deno.test("a block that timed out and now finishes is not followed by the model's second try", async () => {
  const add = "total += len(await batch_llm_query(*[llm_ask(str(i)) for i in range(10)]))";
  const first = await fastRlm(["q", "--exec-timeout-ms", "1000"], {
    model: [
      repl(`import time\ntotal = 0\ntime.sleep(1.5)\n${add}`),
      repl(add),
      { failure: "usage_limit" },
    ],
    ask: "ok",
  });
  const run = await fastRlm(["resume", first.logFile, "--exec-timeout-ms", "60000"], {
    model: [repl("FINAL(total)")],
    ask: [],
  });
  assertAnswer(run, 10);
  assertMentions(run.stderr, "Step 1 came out differently");
});

Deno.test("a call that failed for good, even a rejected one, is tried again", async () => {
  const first = await fastRlm(["q"], {
    model: repl(
      "FINAL([str(r)[:5] for r in await batch_llm_query(llm_ask('a'), llm_ask('b', int))])",
    ),
    ask: (request) => lastText(request) === "a" ? { failure: "rejected" } : "no number",
  });
  assertExit(first, 3);
  assertAnswer(await fastRlm(["resume", first.logFile], { model: [], ask: "7" }), ["7", "7"]);
});
