// llm_map's classifier, examples, audit and second opinions.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { csvOf, sharedCache } from "./support.ts";
import { Loopback } from "../support/loopback.ts";
import { scripted } from "../support/scripted_agent.ts";
import {
  assertExit,
  assertMentions,
  fastRlm,
  itemsOf,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";

const rows = (count) =>
  `rows = [f"{['parcel late', 'bill wrong', 'app crashes'][n % 3]} case {n}" for n in range(${count})]`;
const map = (more = "") =>
  `labels = await llm_map(rows, "Which team?", {"enum": ["post", "money", "tech"]}${more})`;
const TALLY = `FINAL([labels.count(team) for team in ("post", "money", "tech")])`;
const teamOf = (item) => ({ parcel: "post", bill: "money", app: "tech" })[item.split(" ")[0]];
const sentTo = (run, model) =>
  run.requests.filter((request) => !model || request.model === model).flatMap(itemsOf)
    .map(([, item]) => item);
const label = (lines, { flags = [], next = [], cache, ...options } = {}) =>
  (cache?.run ?? fastRlm)(["q", "--json", ...flags], {
    ask: mapping(teamOf),
    model: [repl(lines.join("\n")), ...next],
    ...options,
  });

Deno.test("with agreement, a classifier labels most rows, and its labels never pass for the model's", async () => {
  await using cache = await sharedCache();
  const run = await label([rows(6000), map(", agreement=0.95"), TALLY], { cache });
  assertExit(run, 0);
  assert.deepEqual(run.json.results, [2000, 2000, 2000]);
  const read = sentTo(run).length;
  assert.ok(read < 900, `${read}`);
  assertMentions(run.json.notes.join(), `read ${read} of 6,000`, "95% confidence, at least 95%");
  const csv = await csvOf(run);
  assert.equal(csv.match(/classifier/g).length, 6000 - read);
  await fastRlm(["log", run.logFile, "--html", join(run.dir, "r.html")]);
  assert.match(readFileSync(join(run.dir, "r.html"), "utf8"), /classifier/);

  const again = await label([rows(6000), map(", agreement=0.95"), TALLY], { cache });
  assert.equal(sentTo(again).length, 0);
  const whole = await label([rows(6000), map(), TALLY], { cache });
  assert.equal(sentTo(whole).length, 6000 - read);
  const last = await label([rows(6000), map(", agreement=0.95"), TALLY], { cache });
  assertMentions(last.json.notes.join(), "read all 6,000");
});

Deno.test("what words cannot learn is labelled in full, or stops at the budget with a gap", async () => {
  const hidden = (item) => ["post", "money", "tech"][Number(item.split(" ")[3]) ** 2 % 1009 % 3];
  const code = [rows(3000), map(", agreement=0.99"), TALLY];
  const run = await label(code, { ask: mapping(hidden) });
  assertExit(run, 0);
  assert.ok(sentTo(run).length > 2900);

  const stopped = await label(code, {
    ask: mapping(hidden),
    flags: ["--max-global-calls", "14"],
  });
  assert.deepEqual([stopped.json.status, stopped.json.results], ["stopped", null]);
  assertMentions(stopped.json.gaps.join(), "did not finish its list of 3,000 items");
});

Deno.test("a refusal for cost names agreement, and agreement needs a closed set", async () => {
  const run = await label([rows(30_000), map()], {
    flags: ["--max-global-calls", "20"],
    next: [repl(`await llm_map(rows, "Sum up", agreement=0.9)`), repl(`FINAL(0, despite="x")`)],
  });
  assertMentions(lastText(run.requests[1]), "agreement=");
  assertMentions(lastText(run.requests[2]), "closed set");
});

Deno.test("examples fix their items, steer the rest, and are part of the cache's key", async () => {
  await using cache = await sharedCache();
  await label([rows(9), map(), TALLY], { cache });
  const run = await label([rows(9), map(`, examples={rows[0]: "tech"}`), TALLY], { cache });
  assert.deepEqual(run.json.results, [2, 3, 4]);
  assert.equal(sentTo(run).length, 8);
  assert.match(lastText(run.requests[1]), /settled[^]*parcel late case 0.*tech/);
  assert.match(await csvOf(run), /"parcel late case 0","tech","example"/);

  const wrong = await label([rows(9), map(`, examples={rows[0]: "legal"}`)], {
    next: [repl("FINAL(0)")],
  });
  assertMentions(lastText(wrong.requests[1]), "parcel late case 0", "misses the schema");
});

const TWO_MODELS = { sub_agent: scripted("sub") };
const byModel = (judges) => (request) => mapping(judges[request.model])(request);

Deno.test("a large map is audited, and the root sees a weak label once", async () => {
  const careless = (item) => /^app.*[13579]$/.test(item) ? "money" : teamOf(item);
  const run = await label([rows(2000), map(), TALLY], {
    config: TWO_MODELS,
    ask: byModel({ root: teamOf, sub: careless }),
    next: [repl(TALLY)],
  });
  assertExit(run, 0);
  assert.equal(sentTo(run, "root").length, 100);
  assertMentions(lastText(run.requests.at(-1)), "In an audit", `"money" (`, "app crashes case");
  assert.match(run.json.notes.join(), /relabelled 100 items .* about [78]\d%/);
});

Deno.test("an audit that fails is a note, not a gap", async () => {
  const run = await label([rows(600), map(), TALLY], {
    config: TWO_MODELS,
    ask: byModel({ root: () => "no idea", sub: teamOf }),
  });
  assertExit(run, 0);
  assert.deepEqual([run.json.results, run.json.gaps], [[200, 200, 200], []]);
  assertMentions(run.json.notes.join(), "audit of its labels failed");
});

Deno.test("doubtful and frequent items get the primary model's label, in a second run too", async () => {
  const unsure = { "parcel late case 3": "money?", "bill wrong often": "tech" };
  await using cache = await sharedCache();
  const options = {
    cache,
    config: TWO_MODELS,
    ask: byModel({ root: teamOf, sub: (item) => unsure[item] ?? teamOf(item) }),
  };
  const code = [rows(300), `rows += ["bill wrong often"] * 50`, map(), TALLY];
  const run = await label(code, options);
  assert.deepEqual(run.json.results, [100, 150, 100]);
  assert.deepEqual(sentTo(run, "root").sort(), Object.keys(unsure).sort());
  assert.match(await csvOf(run), /"parcel late case 3","post","1","second opinion"/);
  const again = await label(code, options);
  assert.deepEqual([again.json.results, sentTo(again)], [[100, 150, 100], []]);
});

Deno.test("rows go to a primary model of another service only when the user asks", async () => {
  await using elsewhere = await Loopback.start(mapping(teamOf));
  const env = { RLM_ANTHROPIC_BASE_URL: elsewhere.url, RLM_ANTHROPIC_API_KEY: "dummy-key-123456" };
  const audited = async (sub, flags) => {
    const run = await label([rows(600), map(), TALLY], {
      config: { sub_agent: sub },
      env,
      flags,
    });
    assertExit(run, 0);
    return sentTo(run, "root").length;
  };
  assert.equal(await audited("claude-haiku-4-5", []), 0);
  assert.equal(await audited("claude-haiku-4-5", ["--audit"]), 40);
  assert.equal(await audited("google/small", []), 0);
  assert.equal(await audited(scripted("sub"), ["--no-audit"]), 0);
});
