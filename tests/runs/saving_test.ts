import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compareAnswers } from "../../lib/jobs/compare.ts";
import { parseJob, withHeader } from "../../lib/jobs/format.ts";
import { RunNames } from "../../lib/jobs/names.ts";
import { seededRandom } from "../../lib/samples/random.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  lastText,
  mapping,
  repl,
  writeFiles,
} from "../support/mod.ts";
import { newFolder } from "./folder.ts";

const messages = (from) =>
  Array.from({ length: 60 }, (_, n) => `${n % 4 ? "my card" : "a fee"} is wrong, case ${from + n}`)
    .join("\n");
const topicOf = mapping((item) => item.includes("fee") ? "fees" : "other");
const LABEL = `from collections import Counter
import random
texts = context.splitlines()
labels = await llm_map(texts, "fees: about a charge.", {"enum": ["fees", "other"]})
`;
const CORRECT = `labels[texts.index(t)] = "fees"`;
const FINISH = `FINAL({"counts": Counter(labels), "sample": sample, "gist": gist})`;
const SAMPLE = `sample = random.sample(texts, 3)\ngist = await llm_ask(f"Sum up: {sample}")\n`;

Deno.test("a run and its correction become a job, proved for free, that runs on other data", async () => {
  const { cwd, run } = newFolder({ "week1.txt": messages(0), "week2.txt": messages(100) });
  const first = await run(["Topics?", "week1.txt", "--no-cache"], {
    model: repl(LABEL + SAMPLE + FINISH),
    ask: [topicOf, "Cards."],
  });
  assertExit(first, 0);
  const row = '"my card is wrong, case 1"';
  const corrected = repl(`t = ${row}\n${CORRECT}\n${FINISH}`);
  assertExit(await run(["-c", "Case 1 is a fee."], { model: corrected }), 0);

  const job = `${LABEL}for t in {${row}} & set(texts): ${CORRECT}\n${SAMPLE}${FINISH}`;
  const saved = await run(["save", "weekly.py"], {
    model: ["Here is my plan.", repl(LABEL + SAMPLE + FINISH), `Sorry.\n${repl(job)}\nDone.`],
    ask: [],
  });
  assertAnswer(saved, "weekly.py");
  assertMentions(lastText(saved.requests[0]), "Topics?", "Case 1 is a fee.", CORRECT);
  assertMentions(lastText(saved.requests[2]), '["counts"]["fees"] is 15, where the run has 16');
  assertMentions(saved.stderr, "1 row of your data");
  const text = readFileSync(join(cwd, "weekly.py"), "utf8");
  assertMentions(text, "# version: 1", '# other: {"fees, other":0.75}', job);

  const next = await run(["run", "weekly.py", "week2.txt"], { ask: [topicOf, "Fees."] });
  assert.deepEqual(next.json.counts, { fees: 15, other: 45 });
  assertRefused(await run(["save", "weekly.py"]), "exists");
  assert.equal(readFileSync(join(cwd, "weekly.py"), "utf8"), text);
  assert.equal((await run(["runs", "--json"])).json.length, 3);
});

Deno.test("a job repeats themes as constants, with the second opinions that its run paid for", async () => {
  const week = (odd) =>
    Array.from(
      { length: 1000 },
      (_, n) => `${n < odd ? "rude" : ["late", "dear"][n % 2]} ${odd}-${n}`,
    )
      .concat(Array(20).fill("late again")).join("\n");
  const { run } = newFolder({ "1.txt": week(2), "2.txt": week(300) });
  const found = JSON.stringify(
    ["late", "dear"].map((name) => ({ name, definition: name, count: 1 })),
  );
  const ask = (request) =>
    mapping((item) => {
      if (/List the themes|Merge them/.test(lastText(request))) return found;
      if (item === "late again" && request.model === "root") return "dear";
      return item.startsWith("rude") ? "other" : item.slice(0, 4);
    })(request);
  const options = { ask, child: [] };
  const start = "from collections import Counter\nrows = context.splitlines()\n";
  const model = repl(`${start}FINAL(Counter((await llm_themes(rows, "Why?")).labels))`);
  const counts = { other: 2, late: 499, dear: 519 };
  assertAnswer(await run(["Themes?", "1.txt", "--no-cache"], { ...options, model }), counts);
  const write = (request) => {
    const [[, instruction, schema], ...others] = lastText(request).matchAll(
      /^- llm_map: (".*") (\{.*)/gm,
    );
    assert.equal(others.length, 0);
    return repl(`${start}FINAL(Counter(await llm_map(rows, ${instruction}, ${schema})))`);
  };
  assertAnswer(await run(["save", "j.py"], { ...options, model: [write], ask: [] }), "j.py");
  const next = await run(["run", "j.py", "2.txt"], options);
  assertAnswer(next, { other: 300, late: 350, dear: 370 });
  assertMentions(next.stderr, '300 of 1,020 items are "other"');
});

const TABLE = "region,amount\nnorth,120\nsouth,345\nnorth,17\n";
const report = (from, sum = "sum") =>
  `rows = sql("SELECT region, ${sum}(amount) AS total FROM ${from} GROUP BY ALL ORDER BY ALL")
save_table("totals.xlsx", rows)
save_table("totals.csv", rows)
FINAL(f"The largest region sold {max(row['total'] for row in rows)} in all.")`;

Deno.test("a job that holds old results, names its input or writes other tables is not saved", async () => {
  const { cwd, run } = newFolder({ "sales.csv": TABLE });
  assertRefused(await run(["save", "j.py"]), "no run");
  assertExit(
    await run(["Totals?", "sales.csv", "-o", "out"], { model: repl(report("'sales.csv'")) }),
    0,
  );
  const refused = await run(["save", "j.py"], {
    model: [
      'len(context)\nFINAL("The largest region sold 345 in all.")',
      report("'sales.csv'"),
      report("context").replace(/save_table.*\n/, ""),
      report("context", "max"),
    ].map(repl),
  });
  assertExit(refused, 3);
  const told = refused.requests.slice(1).map(lastText).join();
  assertMentions(told, "old results 345", "It names sales.csv", "not write /output/totals.xlsx");
  assertMentions(refused.stderr, "Nothing was saved", /In totals.csv.*north,120.*north,137/);
  assert.ok(!existsSync(join(cwd, "j.py")));

  const reworded = report("context").replace("The largest region sold", "Top sales came to");
  const otherBook = reworded.replace('xlsx", rows', 'xlsx", rows[:1]');
  const saved = await run(["save", "j.py"], { model: [otherBook, reworded].map(repl) });
  assertAnswer(saved, "j.py");
  assertMentions(lastText(saved.requests[1]), "In totals.xlsx");
  assertMentions(saved.stderr, "words its answer anew");
  assert.deepEqual(readdirSync(join(cwd, "out")).sort(), ["totals.csv", "totals.xlsx"]);

  writeFiles(cwd, { "sales.csv": TABLE.replace("345", "346") });
  assertRefused(await run(["save", "k.py"]), "input has changed");
});

Deno.test("a job is proved on the first input, and not on a corrected table that was handed back", async () => {
  const { cwd, run } = newFolder({ "1.txt": "a fee\nmy card\n", "2.txt": "my card\nno card\n" });
  const label = (examples) =>
    `labels = await llm_map(texts, "Topic?", {"enum": ["fees", "other"]}, examples=${examples})
save_table("labels.csv", [{"text": t, "label": l} for t, l in zip(texts, labels)])
FINAL(labels)`;
  const start = "texts = context.splitlines()\n";
  await run(["Topics?", "1.txt", "-o", "out"], { model: repl(start + label("{}")), ask: topicOf });
  writeFiles(cwd, { "out/labels.csv": "text,label\na fee,fees\nmy card,fees\n" });
  const model = repl(label('{r["text"]: r["label"] for r in sql("FROM context")}'));
  assertAnswer(await run(["-c", "Corrected.", "out/labels.csv"], { model }), ["fees", "fees"]);
  const job = repl(start + label('{"a fee": "fees", "my card": "fees"}'));
  const saved = await run(["save", "j.py"], { model: [job] });
  assertAnswer(saved, "j.py");
  assertMentions(saved.stderr, "for input like 1.txt");
  assertAnswer(await run(["run", "j.py", "2.txt"], { ask: topicOf }), ["fees", "other"]);
});

Deno.test("a table that is handed back under a new name is known by its columns", async () => {
  const table = (...texts) => ["id,text", ...texts.map((text, n) => `${n},${text}`)].join("\n");
  const code = repl(
    `rows = [r | {"label": r["text"][0]} for r in sql("SELECT id, text FROM context")]
save_table("labels.xlsx", rows)
FINAL(len(rows))`,
  );
  const inputOfJob = async (name, prepare) => {
    const { cwd, run } = newFolder({ "1.csv": table("a", "b"), "2.csv": table("c", "d") });
    await run(["Topics?", "1.csv", "-o", "out"], { model: code });
    prepare?.(cwd);
    assertAnswer(await run(["-c", "And this.", name], { model: code }), 2);
    const { stderr } = await run(["save", "j.py"], { model: [code] });
    return stderr.match(/for input like (\S+)/)?.[1];
  };
  const edited = (cwd) => writeFiles(cwd, { "fixed.csv": "Labels;;\nid;text;Label\n0;a;x\n1;b;y" });
  assert.equal(await inputOfJob("fixed.csv", edited), "1.csv");
  const renamed = (cwd) => Deno.renameSync(join(cwd, "out/labels.xlsx"), join(cwd, "v2.xlsx"));
  assert.equal(await inputOfJob("v2.xlsx", renamed), "1.csv");
  assert.equal(await inputOfJob("2.csv"), "2.csv");
});

Deno.test("a name that the model copied into its answer must be computed, and be the same", async () => {
  const { run } = newFolder({ "sales.csv": TABLE });
  const query =
    `rows = sql("SELECT region, sum(amount) AS total FROM context GROUP BY ALL ORDER BY 2")\n`;
  const model = [`${query}print(rows)`, `FINAL("The best region is south, with a total of 345.")`];
  assertExit(await run(["Best?", "sales.csv"], { model: model.map(repl) }), 0);
  const job = (name) => repl(`${query}FINAL(f"Best region: ${name}, total {rows[-1]['total']}.")`);
  const saved = await run(["save", "j.py"], {
    model: [
      repl(`${query}FINAL("Best: south with %d in all" % rows[-1]["total"])`),
      ...["{rows[0]['region']}", "{rows[-1]['region']}"].map(job),
    ],
  });
  assertAnswer(saved, "j.py");
  assertMentions(lastText(saved.requests[1]), "spells out south,");
  assertMentions(lastText(saved.requests[2]), "lacks the run's names south");
  assert.doesNotMatch(saved.stderr, /fixed result/);
});

Deno.test("plain words that the data or the code's own labels also have are no names", async () => {
  const { run } = newFolder({
    "a.csv": "state,status,paid,note,n\nIN,open,no,The box,120\nTX,refunded,yes,Most broke,345\n",
  });
  const query = `top = sql("SELECT state, n FROM context WHERE status = 'refunded'")[0]\n`;
  const model = [
    `import csv\n${query}print([*csv.DictReader(context.splitlines())], {"leader": top["n"]})`,
    `FINAL("**Summary:** Most of what was refunded is in TX. The leader has 345 in 2 rows, and no note is paid.")`,
  ];
  assertExit(await run(["Report?", "a.csv"], { model: model.map(repl) }), 0);
  const job = `${query}for leader in [top["state"]]: pass  # not always TX
FINAL(f"The leader in what was refunded is {leader}: {top['n']} of {len(sql('FROM context'))}")`;
  assertAnswer(await run(["save", "j.py"], { model: [repl(job)] }), "j.py");
});

Deno.test("a job holds its categories, but its prose must not fix which one leads", async () => {
  const { run } = newFolder({ "week.txt": messages(0) });
  const count = `${LABEL}counts = Counter(labels)\n`;
  const model = [`${count}print(counts)`, 'FINAL("The rarest topic is fees, with 15.")'].map(repl);
  assertExit(await run(["Topics?", "week.txt"], { model, ask: topicOf }), 0);
  const job = (name) =>
    repl(`${count}top, n = counts.most_common()[-1]\nFINAL(f"Rarest: ${name}, {n}")`);
  const saved = await run(["save", "j.py"], { model: ["fees", "{top}"].map(job), ask: [] });
  assertAnswer(saved, "j.py");
  assertMentions(lastText(saved.requests[1]), "Its prose spells out fees,");
});

Deno.test("a list of one number in a JSON file is compared", async () => {
  const { run } = newFolder();
  const write = (more) =>
    repl(`open("/output/n.json", "w").write(str([len(context)${more}]))\nFINAL("Done")`);
  assertAnswer(await run(["Size?", "a.log"], { model: write("") }), "Done");
  const saved = await run(["save", "j.py"], { model: [write(" + 1"), write("")] });
  assertMentions(lastText(saved.requests[1]), "In n.json");
});

Deno.test("a run on piped input is saved with its schema", async () => {
  const { cwd, run } = newFolder();
  const model = repl("FINAL(len(context.split()))");
  const schema = '{"type":"integer"}';
  assertAnswer(await run(["Words?", "--output-schema", schema], { model, stdin: "a b" }), 2);
  assertAnswer(await run(["save", "j.py"], { model: [model] }), "j.py");
  assertMentions(readFileSync(join(cwd, "j.py"), "utf8"), `# output_schema: ${schema}`);
  assertAnswer(await run(["run", "j.py"], { stdin: "a b c" }), 3);
});

Deno.test("prose may be worded anew, but no figure, name or table may change", () => {
  // The code has every word but the vendors' names.
  const wording = (text) => [String(text).replace(/Acme|Beta|Gamma/g, "")];
  const differs = (run, job, leftOut = [], earlier = []) =>
    compareAnswers(run, job, {
      leftOut: `${leftOut}`,
      earlier: earlier.join(" "),
      written: wording(job),
      names: new RunNames({
        steps: [{ code: "", output: "{'late fee': 3}\nlost parcel: 2 (40%)" }],
        written: wording(run),
        maps: [],
        rows: "",
      }),
    }) !== undefined;
  const top = "Of all the vendors, Acme sold more than Beta.";
  const moved = "I moved 12 of them, so fees now has 340.";
  const same = [
    ["1. Sales were 1,200.50 in all [3].", "Total: 1200.5 [1]"],
    [{ sum: 0.1 + 0.2, n: 1 }, { n: 1, sum: 0.3 }],
    ["| a | 1,000 |\n|---|--:|", "Totals:\n|**a**|1000|\n|-|-|"],
    [moved, "Moved: 12. Fees: 340 of 900", [], ["900"]],
    [moved, "Fees: 340", ["12"]],
    [top, "Acme leads Beta"],
    [top, "Acme leads", ["Beta"]],
  ];
  for (const pair of same) assert.ok(!differs(...pair), String(pair[1]));
  const others = [
    ["Acme", "Beta"],
    [top, "Acme leads"],
    [top, "Beta leads Acme"],
    [top, "Acme leads Beta and Gamma"],
    [top, "Acme leads Gamma", ["Beta"]],
    ["The commonest theme is the late fee.", "The commonest theme is the lost card."],
    ["The rarest theme is the lost parcel.", "The rarest theme is the lost card."],
    ["It fell by -5 in all.", "It fell by 5 in all."],
    ["fees: 340, cards: 120", "cards: 340, fees: 120"],
    ["| a | 1 |\n| b | 2 |", "| a | 1 |\n| c | 2 |"],
    [
      "| in breach | of the term |\n| Acme | yes |",
      "| in breach | of the term |\n| Acme | yes |\n| Beta | yes |",
    ],
    [[1, 2], [1, 2, 3]],
    [{ a: null }, {}],
    [10n ** 20n, 10n ** 20n + 1n],
    [12345678901.25, 12345678901.26],
    [["the first of several long rows"], ["the other of several long rows"]],
    [moved, "Fees: 328", ["12", "340"], ["328"]],
    [moved, "Fees: 340"],
    [moved, "Done", ["12", "340"]],
  ];
  for (const pair of others) assert.ok(differs(...pair), String(pair[1]));
});

Deno.test("any question stays text in a job's header", () => {
  const random = seededRandom(1);
  const pieces = [..."\n\r\"'\\#: {}\0\x7f\x85\u2028\ufeff\té😀", "\n# ///\n", "\nimport os"];
  for (let round = 0; round < 200; round++) {
    const question = Array.from({ length: 8 }, () => random.pick(pieces))
      .join("");
    const code = withHeader(withHeader("FINAL(1)", { question: "old" }), { question });
    assert.equal(parseJob({ name: "j.py", code }).header.question, question);
    assert.deepEqual(code.split(/[\r\n]/).filter((line) => /^[^#]/.test(line)), ["FINAL(1)"]);
  }
});
