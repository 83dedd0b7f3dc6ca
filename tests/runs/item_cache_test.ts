import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ItemStore } from "../../lib/state/items.ts";
import { Loopback } from "../support/loopback.ts";
import {
  assertAnswer,
  assertMentions,
  cacheHome,
  fastRlm,
  hang,
  isPlain,
  itemsOf,
  lastText,
  mapping,
  repl,
  startFastRlm,
} from "../support/mod.ts";

const MAP = `FINAL(sum(await llm_map(context.splitlines(), "Give the row's number.", int)))`;
const numberIn = mapping((item) => item.match(/\d+/)[0]);
const sumBelow = (count) => count * (count - 1) / 2;

/** One user's cache, input and model, over several runs. */
async function newUser() {
  const root = cacheHome();
  const input = join(root, "rows.txt");
  const user = { code: () => MAP, ask: numberIn, store: join(root, "fast-rlm/stores/results-v1") };
  const model = await Loopback.start((request, signal) =>
    isPlain(request) ? user.ask(request, signal) : repl(user.code(lastText(request)))
  );
  const options = {
    env: { XDG_CACHE_HOME: root, RLM_MODEL_BASE_URL: model.url },
  };
  return Object.assign(user, {
    start: (...flags) => startFastRlm(["q", "--input-file", input, ...flags], options),
    command: (...args) => fastRlm(args, options),
    /** The run has `sent`, the number of items that the model got. */
    async run(rows, ...flags) {
      writeFileSync(input, Array.from({ length: rows }, (_, n) => `row ${n}\n`).join(""));
      const before = model.requests.length;
      const run = await (await user.start(...flags)).finished;
      return Object.assign(run, { sent: model.requests.slice(before).flatMap(itemsOf).length });
    },
    [Symbol.asyncDispose]: () => model[Symbol.asyncDispose](),
  });
}

Deno.test("a later run is shown the map, pays only for new rows, and says what was cached", async () => {
  await using user = await newUser();
  await user.run(1000);
  user.code = (look) => {
    assertMentions(look, "Give the row's number.", '1,000 items like "row 0"');
    const [, id] = look.match(/^- "(\w+)"/m);
    return `FINAL(sum(await llm_map(context.splitlines(), *saved_map("${id}"))))`;
  };
  const run = await user.run(1010, "--json");
  assert.partialDeepStrictEqual(run.json, {
    results: sumBelow(1010),
    usage: { cached_items: 1000 },
  });
  assert.equal(run.sent, 10);
  assertMentions(run.stderr, "1,000 items from the cache");
  assert.equal(statSync(join(user.store, "results.db")).mode & 0o777, 0o600);
});

Deno.test("another model, effort or instruction, --no-cache and cache clear each pay again", async () => {
  await using user = await newUser();
  assert.equal((await user.run(20, "--no-cache")).sent, 20);
  assert.equal((await user.run(20)).sent, 20);
  assert.equal((await user.run(20)).sent, 0);
  for (
    const flags of [["--no-cache"], ["--sub-agent", "other"], ["--sub-agent", "root?effort=high"]]
  ) {
    assert.equal((await user.run(20, ...flags)).sent, 20, `${flags}`);
  }
  assertMentions((await user.command("cache", "clear")).stdout, "results-v1");
  assert.equal((await user.run(20)).sent, 20);
  user.code = () => MAP.replace("Give", "State");
  assert.equal((await user.run(20)).sent, 20);
});

Deno.test("it keeps no secret, and no result that failed its check", async () => {
  await using user = await newUser();
  const flags = ["--env-variables", '{"KEY": "a-long-secret"}'];
  user.code = () =>
    `import os
key = os.environ["KEY"]
try: await llm_map([key, "echo", "bad"], "Use " + key, {"type": "string", "minLength": 2})
except LLMError: FINAL(1, despite="a test")`;
  user.ask = mapping((item) => ({ echo: "a-long-secret", bad: "x" }[item] ?? "fine"));
  await user.run(1, ...flags);
  for (const name of readdirSync(user.store)) {
    assert.ok(!readFileSync(join(user.store, name)).includes("a-long-secret"), name);
  }
  user.ask = mapping(() => "fine");
  user.code = ((code) => () => `${code}\nFINAL(2)`)(user.code());
  assert.equal((await user.run(1, ...flags)).sent, 2);
});

Deno.test("it survives a kill, runs at once, and a damaged file", async () => {
  await using user = await newUser();
  await user.run(0);
  let calls = 0;
  user.ask = (request, signal) =>
    ++calls < 3 ? numberIn(request) : (killed.kill("SIGKILL"), hang(signal));
  const { start } = user;
  let killed;
  user.start = async (...flags) => killed = await start(...flags);
  await user.run(3000, "--max-concurrency", "1");

  user.ask = numberIn;
  for (const { finished } of await Promise.all([start(), start(), start()])) {
    const run = await finished;
    assertAnswer(run, sumBelow(3000));
    assertMentions(run.stderr, "from the cache");
  }
  assert.equal((await user.run(3000)).sent, 0);
  writeFileSync(join(user.store, "results.db"), "torn".repeat(2000));
  assertAnswer(await user.run(30), sumBelow(30));
  assert.equal((await user.run(30)).sent, 0);
});

Deno.test("past its size, it drops the map that was used longest ago", () => {
  const before = Deno.env.get("XDG_CACHE_HOME") ?? "";
  Deno.env.set("XDG_CACHE_HOME", Deno.makeTempDirSync());
  using store = new ItemStore({ model: "m", inputs: "i", maxBytes: 600_000 });
  Deno.env.set("XDG_CACHE_HOME", before);
  const results = Array.from({ length: 1000 }, (_, n) => [`${n}`, `"${"x".repeat(150)}"`]);
  const jobs = ["a", "b", "c", "d"].map((instruction) => ({ instruction, schema: "{}" }));
  for (const job of jobs) store.put(job, results);
  assert.deepEqual([store.count(jobs[0]), store.count(jobs[3])], [0, 1000]);
  assert.deepEqual(store.get(jobs[3], ["7", "none"]), [results[7][1], undefined]);
});
