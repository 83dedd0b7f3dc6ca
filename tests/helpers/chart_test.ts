import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { assertExit, assertMentions, fastRlm } from "../support/mod.ts";
import { lastText, repl } from "../support/script.ts";

const BARS = `from decimal import Decimal
rows = [{"team": "<b> & \\x01\\u202eé", "n": Decimal("2.5")}, {"team": "url(x)", "n": 5}]
def bars(x="n", y="team", **more):
    encoding = {"x": {"field": x, "type": "quantitative"}, "y": {"field": y}}
    return {"data": {"values": rows}, "mark": "bar", "encoding": encoding} | more
`;

/** What each call gives or raises. */
async function outcomesOf(calls, flags = [], options = {}) {
  const tries = calls.map((call) =>
    `try: said.append(${call})
except Exception as error: said.append(str(error))`
  );
  const model = repl(`${BARS}said = []\n${tries.join("\n")}\nFINAL(said)`);
  const run = await fastRlm(["q", "--json", ...flags], { model, ...options });
  assertExit(run, 0);
  return run;
}

Deno.test("a chart reaches the user as an SVG whose bars are to scale, and whose labels are text", async () => {
  const zoom =
    `params=[{"name": "z", "select": {"type": "interval", "encodings": ["x"]}, "bind": "scales"}]`;
  const run = await outcomesOf([`await chart("v1.2", bars(width="container", ${zoom}))`]);
  assert.deepEqual(run.json.results, ["/output/v1.2.svg"]);
  assert.equal(run.requests.length, 1, "It draws no warning");
  assertMentions(run.requests[0].system, "chart(name, spec)");
  assert.deepEqual(run.json.files.map((path) => basename(path)), ["v1.2.svg"]);
  const svg = readFileSync(run.json.files[0], "utf8");
  const widths = [...svg.matchAll(/roledescription="bar" d="M[\d.,]+h([\d.]+)/g)];
  assert.deepEqual(widths.map(([, width]) => Number(width)), [210, 420]);
  assertMentions(svg, ">&lt;b&gt; &amp; \ufffd\ufffdé</text>");
});

Deno.test("a spec can name no file or URL", async () => {
  const specs = [
    `bars(data={"url": "rows.json"})`,
    `bars(data={"url": "file://" + PLACE})`,
    `bars(data={"url": MOCK})`,
    `bars(transform=[{"lookup": "n", "from": {"data": {"url": "rows.json"}, "key": "n", "fields": ["a"]}}])`,
    `bars(mark={"type": "image", "url": MOCK, "width": 9, "height": 9})`,
    `bars(mark={"type": "bar", "href": MOCK})`,
    `bars(mark={"type": "bar", "fill": f"url({MOCK})"})`,
  ];
  // The scripted model counts every request that reaches it.
  const calls = specs.map((spec) => `chart("a", ${spec})`);
  let [dir, url] = [];
  const run = await fastRlm(["q", "--json"], {
    files: { "rows.json": '[{"team": "a", "n": 1}]' },
    prepare: (place) => void ({ dir, url } = place),
    model: () =>
      repl(
        `${BARS}said = []\nPLACE, MOCK = "${dir}/rows.json", "${url}/v1/chat/completions"\n` +
          calls.map((call) => `try: ${call}\nexcept ValueError as error: said.append(str(error))\n`)
            .join("") +
          "FINAL(said)",
      ),
  });
  assert.equal(run.json.results.length, specs.length);
  for (const said of run.json.results) assertMentions(said, "no file or URL");
  assert.deepEqual([run.json.files, run.requests.length], [[], 1]);
});

Deno.test("a mistake says what is wrong, and a spec that has no end costs only its call", async () => {
  const endless = `{"data": {"sequence": {"start": 0, "stop": 1e10}}, "mark": "point"}`;
  const expected = {
    'chart("a", bars(x="m"))': "it would be empty",
    'chart("a", bars(mark="pie"))': "not valid Vega-Lite",
    'chart("a.png", bars())': "name it 'a.svg'",
    'chart("../a", bars())': "a file under /output",
    'chart("a", "{}")': "as a dict",
    [`chart("a", ${endless})`]: "more than 300 MB",
  };
  const run = await outcomesOf(Object.keys(expected), ["--max-memory-mb", "300"]);
  Object.values(expected).forEach((fact, n) => assertMentions(run.json.results[n], fact));
  assert.deepEqual([run.json.files, run.leftovers], [[], []]);
});

Deno.test("the model hears of a field that its rows lack before its answer counts", async () => {
  const run = await outcomesOf(['chart("a", bars(y="taem"))']);
  assertMentions(lastText(run.requests[1]), "lack a field");
});

Deno.test("a child is not offered chart, and is told why it has none", async () => {
  const child = repl(`try: chart("a", {})\nexcept ValueError as error: FINAL(str(error))`);
  const run = await outcomesOf(['await llm_query("x")'], [], { child });
  assertMentions(run.json.results[0], "only the root agent's files");
  assert.doesNotMatch(run.requests[1].system, /chart\(/);
});
