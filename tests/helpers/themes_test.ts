import assert from "node:assert/strict";
import {
  assertExit,
  assertMentions,
  cacheHome,
  fastRlm,
  isPlain,
  itemsOf,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";
import { Loopback } from "../support/loopback.ts";
import { scripted } from "../support/scripted_agent.ts";
import { MAIN, openTerminal } from "../views/terminal.ts";
import { csvOf, sharedCache } from "./support.ts";

const ROWS =
  `rows = [f"{'rude' if n % 100 == 0 else ['late', 'late', 'dear'][n % 3]} {n}" for n in range(3000)]`;
const defined = (...names) =>
  JSON.stringify(names.map((name) => ({ name, definition: `It is ${name}.`, count: 1 })));

/** Overlooks the rare theme at first, and gives an item its first word if that is a theme. */
function finder(request) {
  const text = lastText(request);
  if (text.includes("The user asks: add rude")) {
    return mapping(() => defined("Late", "Dear", "Rude"))(request);
  }
  if (text.includes("List any further")) return mapping(() => defined("Rude"))(request);
  if (/List the themes|Merge them/.test(text)) {
    return mapping(() => defined("Late", "Dear"))(request);
  }
  return mapping((item) => text.includes(`\n${item.slice(0, 4)}: `) ? item.slice(0, 4) : "other")(
    request,
  );
}

const themes = (code, run = fastRlm) =>
  run(["q", "--json"], { ask: finder, model: [code].flat().map(repl) });
const labelled = (run) =>
  run.requests.filter((request) => lastText(request).includes("fits the item best")).flatMap(
    itemsOf,
  );

Deno.test("llm_themes finds a rare theme in what is left over, and pays for no label twice", async () => {
  await using cache = await sharedCache();
  const code = [
    `${ROWS}\nfound = await llm_themes(rows, "Why unhappy?")\nprint(found)`,
    `same = await llm_map(rows, found.instruction, found.schema) == found.labels
FINAL([[(t.name, t.count) for t in found.themes], found.labels[:3], same])`,
  ];
  const run = await themes(code, cache.run);
  assertExit(run, 0);
  const expected = [[["late", 1980], ["dear", 990], ["rude", 30]], ["rude", "late", "dear"], true];
  assert.deepEqual(run.json.results, expected);
  assert.ok(labelled(run).length <= 3030, `${labelled(run).length}`);
  assertMentions(lastText(run.requests.at(-1)), "1,980 late: It is Late.", "'late 1'");
  assert.equal((await csvOf(run)).match(/,"rude"/g).length, 30);

  const again = await themes(code, cache.run);
  assert.deepEqual([again.json.results, again.requests.length], [expected, 2]);
});

Deno.test("second opinions still hold after a theme is added", async () => {
  const isUnsure = (request) => request.model === "sub" && lastText(request).includes("Put ?");
  const run = await fastRlm(["q", "--json"], {
    config: { sub_agent: scripted("sub") },
    ask: (request) =>
      isUnsure(request) ? finder(request).replace(/\|late$/m, "|dear?") : finder(request),
    model: [repl(`${ROWS}\nFINAL([t.count for t in (await llm_themes(rows, "Why?")).themes])`)],
  });
  assert.deepEqual(run.json.results, [1980, 990, 30]);
});

Deno.test("a long item or example is not cut in the middle of a secret", async () => {
  const secret = "dummy-value-0123456789-abcdefghij";
  const run = await fastRlm(["q"], {
    config: { env_variables: { TOKEN: secret } },
    ask: finder,
    model: [repl(`import os
item = "late " * 56 + os.environ["TOKEN"]
found = await llm_themes([item], "Why?")
FINAL(await llm_map(["late"], found.instruction, found.schema, examples={item: "late"}))`)],
  });
  assertExit(run, 0);
  assert.deepEqual(run.requests.filter(({ body }) => body.includes(secret.slice(0, 15))).length, 0);
});

Deno.test("llm_themes takes agreement, for many rows", async () => {
  const run = await themes(
    `${ROWS.replace("3000", "30000")}
found = await llm_themes(rows, "Why unhappy?", agreement=0.95)
FINAL([t.count for t in found.themes])`,
  );
  assert.deepEqual(run.json.results, [19_800, 9900, 300]);
  assert.ok(labelled(run).length < 3500, `${labelled(run).length}`);
});

Deno.test("a user at a terminal sees the themes and the price, and can change them first", async () => {
  const code = `${ROWS}\nFINAL([t.count for t in (await llm_themes(rows, "Why?")).themes])`;
  await using loopback = await Loopback.start((request) =>
    isPlain(request) ? finder(request) : repl(code)
  );
  const env = {
    RLM_MODEL_BASE_URL: loopback.url,
    XDG_STATE_HOME: Deno.makeTempDirSync(),
    XDG_CACHE_HOME: cacheHome(),
  };
  using terminal = openTerminal([MAIN, "q", "-m", "m"], { env, rows: 60 });
  await terminal.shows(/dear: It is Dear\.\nLabelling every item takes about .*\d.*\n.*a change:$/);
  assert.equal(labelled(loopback).length, 0);
  terminal.press("add rude", "Enter");
  await terminal.shows(/rude: It is Rude\.\n.*\n.*a change:$/);
  terminal.press("Enter");
  await terminal.shows(/1980,\s*990,\s*30/, /exit 0/);
  assert.equal(labelled(loopback).length, 3000);
});
