import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { readXlsx } from "../../lib/files/readers/office/xlsx.ts";
import { sampleDocx, samplePdf, sampleWorkbook } from "../support/documents.ts";
import { tempFolder } from "../sandbox/harness.ts";
import {
  assertAnswer,
  assertBestEffort,
  assertMentions,
  repl,
  startFastRlm,
} from "../support/mod.ts";
import { runOn, valuesOf } from "./support.ts";

Deno.test("a PDF is its text, page by page", async () => {
  const files = { "a.PDF": samplePdf(["One (1)\nTwo\t2", "", "Three"]) };
  const run = await runOn(["a.PDF"], "FINAL([context])", { files });
  assertBestEffort(run, [
    "--- Page 1 ---\nOne (1)\nTwo\t2\n--- Page 2 ---\n[no text layer]\n--- Page 3 ---\nThree\n",
  ]);
  assertMentions(run.look, "3 pages");
  assertMentions(run.stderr, "no text layer on 1 of 3 pages");
});

Deno.test("a scan is reported, and the rest of its folder is read", async () => {
  const run = await valuesOf({ "scan.pdf": samplePdf([""]), "b.txt": "b" }, { exit: 3 });
  assert.equal(run.json["b.txt"], "b");
  assert.equal(run.json["scan.pdf"], "--- Page 1 ---\n[no text layer]\n");
  assertMentions(run.stderr, /scan\.pdf.*no text layer/);
});

Deno.test("a workbook keeps its sheets, row numbers, dates and what its cells show", async () => {
  const styled = (style, value) => ({ xml: `<c s="${style}"><v>${value}</v></c>` });
  const book = sampleWorkbook({
    "Q1 & Q2": [
      ["day", null, "two\nlines"],
      [],
      [new Date("2026-03-04"), new Date("2026-03-04T05:06:07Z"), 0.1 + 0.2],
      [styled(2, 0.075), styled(3, 501), styled(4, 0.75), styled(5, 1.5), styled(6, 3)],
      [{ xml: '<c t="e"><v>#DIV/0!</v></c><c><f>A1*2</f></c><c r="D5" t="b"><v>1</v></c>' }],
    ],
    Empty: [],
  }, ["0.0%", "00000", "h:mm", "[h]:mm", '[Red]0 "days"']);
  const run = await runOn(["a.xlsx"], "FINAL(context.splitlines())", { files: { "a.xlsx": book } });
  assertAnswer(run, [
    "--- Sheet Q1 & Q2 (5 rows) ---",
    "day\t\ttwo\\nlines",
    "",
    "2026-03-04\t2026-03-04 05:06:07\t0.3",
    "7.5%\t00501\t18:00:00\t36:00:00\t3 days",
    "#DIV/0!\t=A1*2\t\tTRUE",
    "--- Sheet Empty (0 rows) ---",
  ]);
  assertMentions(run.look, "2 sheets: Q1 & Q2 (5 rows), Empty");
});

Deno.test("any table of text, numbers and dates comes back from a workbook cell for cell", async () => {
  using folder = tempFolder();
  const day = fc.integer({ min: -25_000, max: 99_999 }).map((n) => new Date(n * 86_400_000));
  const cell = fc.oneof(fc.string({ unit: "grapheme", minLength: 1 }), fc.integer(), day);
  const table = fc.array(fc.array(cell, { minLength: 1 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(table, async (rows) => {
      const book = sampleWorkbook({ S: rows });
      const source = { path: folder.write("a", book), size: book.length };
      const parts = await Array.fromAsync(readXlsx(source, { progress() {} }));
      const shown = (value) => value instanceof Date ? value.toISOString().slice(0, 10) : value;
      assert.equal(
        parts.slice(1).join(""),
        rows.map((row) => row.map(shown).join("\t") + "\n").join(""),
      );
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("a Word file keeps its headings, clause numbers, tables and notes", async () => {
  const text = (words) => `<w:r><w:t>${words}</w:t></w:r>`;
  const paragraph = (properties, runs) => ({
    xml: `<w:p><w:pPr>${properties}</w:pPr>${runs}</w:p>`,
  });
  const heading = (words) => paragraph('<w:pStyle w:val="H"/>', text(words));
  const clause = (level, runs) =>
    paragraph(`<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="7"/></w:numPr>`, runs);
  const levels = [["decimal", "%1."], ["decimal", "%1.%2"], ["lowerRoman", "(%3)"]].map((
    [format, label],
    n,
  ) =>
    `<w:lvl w:ilvl="${n}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${label}"/></w:lvl>`
  );
  const contract = sampleDocx([
    heading("Terms"),
    clause(1, `${text("Pay in ")}<w:del>${text("30")}</w:del><w:ins>${text("60")}</w:ins>`),
    clause(2, "<w:r><w:rPr><w:strike/></w:rPr><w:t>net</w:t></w:r>"),
    clause(2, `${text("gross")}<w:r><w:footnoteReference w:id="9"/></w:r>`),
    heading("Fees"),
    clause(1, text("See below")),
    [["item", "fee"], ["", "5"]],
  ], {
    styles:
      '<w:style w:styleId="H"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="7"/></w:numPr></w:pPr></w:style>',
    numbering: `<w:abstractNum w:abstractNumId="0">${levels.join("")}</w:abstractNum>
      <w:num w:numId="7"><w:abstractNumId w:val="0"/></w:num>`,
    footnotes: `<w:footnote w:id="9"><w:p>${text("With tax")}</w:p></w:footnote>`,
  });
  assertAnswer(
    await runOn(["a.docx"], "FINAL(context.splitlines())", { files: { "a.docx": contract } }),
    [
      "# 1. Terms",
      "1.1 Pay in 60",
      "(i) ~~net~~",
      "(ii) gross[footnote 1]",
      "# 2. Fees",
      "2.1 See below",
      "--- Table ---",
      "item\tfee",
      "\t5",
      "--- End of table ---",
      "[footnote 1]: With tax",
    ],
  );
});

Deno.test("a document is converted on first use, and once however many agents read it", async () => {
  const seen = [];
  const noting = (code) => () => {
    const paths = readdirSync(started.temp, { recursive: true }).filter((path) =>
      /converted\/\d/.test(path)
    );
    seen.push(paths.map((path) => statSync(join(started.temp, path)).mtimeMs));
    return repl(code);
  };
  const started = await startFastRlm(["q", "--input-file", "in"], {
    files: {
      "in/a.pdf": samplePdf(["A"]),
      "in/unread.pdf": samplePdf(["B"]),
      "in/x.log": "x".repeat(9999),
    },
    model: [
      noting("context['a.pdf']"),
      noting("answers = await batch_llm_query(llm_query(context) for _ in range(3))"),
      noting("FINAL(answers)"),
    ],
    child: repl("FINAL(context['a.pdf'])"),
  });
  assertAnswer(await started.finished, Array(3).fill("--- Page 1 ---\nA\n"));
  assert.deepEqual(seen.map(({ length }) => length), [0, 1, 1]);
  assert.deepEqual(seen[2], seen[1]);
});
