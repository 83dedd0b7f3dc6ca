import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { readPdf } from "../../lib/files/readers/pdf/read.ts";
import { samplePdf } from "../support/documents.ts";
import { tempFolder } from "../sandbox/harness.ts";
import { assertMentions } from "../support/mod.ts";
import { converted, linesOf } from "./support.ts";

const COURIER = "/Subtype /Type1 /BaseFont /Courier";
/** `y` counts down from the top. */
const at = (x, y, text, size = 10) => `BT /F ${size} Tf ${x} ${750 - y} Td (${text}) Tj ET\n`;
/** In Courier, whose letters are 6 points wide. */
const endingAt = (x, y, text) => at(x - 6 * text.length, y, text);
const pdfOf = (pages, options) =>
  samplePdf(pages.map((parts) => ({ drawn: parts.join("") })), options);
const textOf = async (parts, options) =>
  (await linesOf("a.pdf", pdfOf([parts], options))).slice(1).filter(Boolean);

Deno.test("every value of a table stays in its column, whatever is empty and however it is drawn", async () => {
  using folder = tempFolder();
  const amount = fc.option(fc.nat(9_999_999).map((cents) => (cents / 100).toFixed(2)), { freq: 2 });
  const table = fc.array(fc.tuple(amount, amount, amount), { minLength: 1, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(table, fc.boolean(), fc.boolean(), async (amounts, byColumn, isHeadLeft) => {
      const rows = [
        ["Item", "Out", "In", "Left"],
        ...amounts.map((row, n) => [`Rent ${n}`, ...row]),
      ];
      const cells = rows.flatMap((row, y) => row.map((text, x) => ({ text, x, y })))
        .filter(({ text }) => text).sort((a, b) => byColumn ? a.x - b.x : 0);
      const pdf = pdfOf([
        cells.map(({ text, x, y }) =>
          x === 0 || (y === 0 && isHeadLeft)
            ? at(50 + 100 * x, 14 * y, text)
            : endingAt(130 + 100 * x, 14 * y, text)
        ),
      ], { font: COURIER });
      const source = { path: folder.write("a", pdf), size: pdf.length };
      const [, text] = await Array.fromAsync(readPdf(source, { progress() {} }));
      assert.deepEqual(
        text.trimEnd().split("\n"),
        rows.map((row) => row.join("\t").trimEnd()),
      );
    }),
    { seed: 1, numRuns: 150 },
  );
});

Deno.test("a table's next page keeps the columns that are empty on it", async () => {
  const row = (y, item, x, amount) => [at(50, y, item), endingAt(x, y, amount)];
  const first = [
    ...row(0, "Item", 250, "Out"),
    endingAt(350, 0, "In"),
    ...row(14, "Rent", 250, "900.00"),
    ...row(28, "Pay", 350, "1200.00"),
  ];
  const lines = await linesOf(
    "a.pdf",
    pdfOf([first, row(0, "Gift", 350, "5.00")], { font: COURIER }),
  );
  assert.deepEqual(lines.slice(-2), ["--- Page 2 ---", "Gift\t\t5.00"]);
});

Deno.test("columns of prose are read one after the other, between their title and their footer", async () => {
  const column = (x, name) =>
    Array.from(
      { length: 8 },
      (_, n) => [x, 20 + 12 * n, `Line ${n} of the ${name} column of text`],
    );
  const parts = [
    [200, 0, "A title that runs across both of the columns"],
    ...column(50, "first"),
    ...column(300, "second"),
    [280, 200, "Page one"],
  ];
  assert.deepEqual(await textOf(parts.map((part) => at(...part))), parts.map((part) => part[2]));
});

Deno.test("raised and lowered characters keep their meaning", async () => {
  const line = (y, before, small, rise, after) =>
    `BT /F 10 Tf 50 ${750 - y} Td (${before}) Tj /F 7 Tf ${rise} Ts (${small}) Tj
     /F 10 Tf 0 Ts (${after}) Tj ET\n`;
  const parts = [
    line(0, "Below 10", "-6", 4, " mol"),
    line(14, "A fee of $250", "1", 4, " a month"),
    line(28, "On the 21", "st", 4, " day"),
    line(42, "Tonnes of CO", "2", -2, " saved"),
    line(56, "About 2", "n+1", 4, " steps"),
  ];
  assert.deepEqual(await textOf(parts), [
    "Below 10⁻⁶ mol",
    "A fee of $250¹ a month",
    "On the 21st day",
    "Tonnes of CO2 saved",
    "About 2^(n+1) steps",
  ]);
});

Deno.test("a word that a line's end splits is whole, and a compound keeps its hyphen", async () => {
  const text =
    "Notice of termi-\nnation is due.\nA twelve-month term, or a twelve-\nmonth one, pre-\nand post-tax";
  assert.deepEqual((await linesOf("a.pdf", samplePdf([text]))).slice(1), [
    "Notice of termination",
    "is due.",
    "A twelve-month term, or a twelve-month",
    "one, pre-",
    "and post-tax",
  ]);
});

Deno.test("Japanese is read in a font that is not embedded, across and down the page", async () => {
  const font = (encoding) =>
    `/Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /${encoding} /DescendantFonts [<< /Type /Font
     /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3
     /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>]`;
  const line = (x, y, text) =>
    `BT /F 12 Tf ${x} ${y} Td <${Buffer.from(text, "utf16le").swap16().toString("hex")}> Tj ET\n`;
  const lines = ["支払期限は", "三月末です"];
  const across = [line(50, 700, lines[0]), line(50, 684, lines[1])];
  const down = [line(500, 700, lines[0]), line(484, 700, lines[1])];
  assert.deepEqual(await textOf(across, { font: font("UniJIS-UCS2-H") }), lines);
  assert.deepEqual(await textOf(down, { font: font("UniJIS-UCS2-V") }), lines);
});

Deno.test("right-to-left text comes in reading order, with its numbers as they are", async () => {
  // The codes of A to D draw shin, lamed, vav and final mem.
  const font = `${COURIER} /FirstChar 32 /LastChar 68 /Widths [${"600 ".repeat(37)}]
    /Encoding << /Differences [65 /uni05E9 /uni05DC /uni05D5 /uni05DD] >>`;
  assert.deepEqual(await textOf([at(50, 0, "BA 120 DCBA")], { font }), ["שלום 120 של"]);
});

Deno.test("a form's values and ticks stand beside their labels, and links and notes follow", async () => {
  const rect = (x, y, width) => `/Rect [${x} ${748 - y} ${x + width} ${759 - y}]`;
  const box = (y, state) =>
    `<< /Subtype /Widget /FT /Btn /T (b${y}) /V /${state} /AS /${state} ${rect(36, y, 10)} >>`;
  const page = `/Annots [
    << /Subtype /Widget /FT /Tx /T (Tenant) /V (Ada) ${rect(82, 0, 90)} >>
    ${box(14, "Yes")} ${box(28, "Off")}
    << /Subtype /Link /A << /S /URI /URI (https://example.org/t) >> ${rect(49, 42, 40)} >>
    << /Subtype /Widget /FT /Sig /T (s) /V << /Type /Sig >> ${rect(300, 42, 90)} >>
    << /Subtype /Stamp /Name /Draft ${rect(300, 99, 90)} >>
    << /Subtype /Text /T (Bo) /Contents (Too high) ${rect(300, 0, 10)} >>]`;
  const labels = ["Name", "Pets", "Smoking", "Terms"].map((text, n) => at(50, 14 * n, text));
  assert.deepEqual(await textOf(labels, { page }), [
    "Name [field Tenant: Ada]",
    "☒ Pets",
    "☐ Smoking",
    "Terms\t[signed]",
    "[link: Terms <https://example.org/t>]",
    "[stamp: Draft]",
    "[note by Bo: Too high]",
  ]);
});

Deno.test("a page that is turned reads as an upright one", async () => {
  const parts = ["0 1 -1 0 800 0 cm\n", at(50, 0, "Item"), at(200, 0, "5"), at(50, 14, "Next")];
  assert.deepEqual(await textOf(parts, { page: "/Rotate 90" }), ["Item\t5", "Next"]);
});

Deno.test("a scan is missing text even with a stamp on it, and a blank page is not", async () => {
  const scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n";
  const { "a.pdf": { text, missing } } = await converted({
    "a.pdf": pdfOf([[at(50, 0, "Text")], [], [scan], [scan, at(50, 0, "EX-17")]]),
  });
  assertMentions(text, "2 ---\n[blank page]", "3 ---\n[no text layer]", "EX-17\n[mostly a picture");
  assert.match(missing, /^no text layer on 1 of 4 pages \(3\); mostly a picture.* \(4\)$/);
});

Deno.test("long stamps do not make a scan whole, and the text of OCR does", async () => {
  const scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n";
  const stamps = [0, 12, 700].map((y) =>
    at(20, y, "Case 1:26-cv-01234 Document 17-2 Filed 01/05/26")
  );
  const { "a.pdf": { missing } } = await converted({
    "a.pdf": pdfOf([[scan, ...stamps], [scan, "3 Tr\n", ...stamps], stamps]),
  });
  assert.equal(missing, "mostly a picture, with little text on 1 of 3 pages (1)");
});

Deno.test("a small PDF that inflates past the memory limit is refused, and the next is read", async () => {
  const packed = deflateSync(deflateSync(Buffer.alloc(600e6, " "), { level: 1 })).toString("hex");
  const bomb = Buffer.from(pdfOf([[`${packed}>`]])).toString()
    .replace("<< /Length", "<< /Filter [/ASCIIHexDecode /FlateDecode /FlateDecode] /Length");
  const files = await converted({
    "a.pdf": bomb,
    "b.pdf": samplePdf(["B"]),
    "c.pdf": samplePdf(["C"]),
  });
  assertMentions(files["a.pdf"].problem, "limit of 500 MB of memory");
  assert.equal(files["c.pdf"].text, "--- Page 1 ---\nC\n");
});

Deno.test("currency signs, centred years and the marks of notes move no figure from its column", async () => {
  const parts = [
    ...[at(50, 0, "Year"), at(170, 0, "2020"), at(290, 0, "2019")],
    ...[at(50, 14, "Loss"), endingAt(250, 14, "$ (12,136.6)"), endingAt(370, 14, "$ (11,961.6)")],
    ...[at(50, 28, "Cost"), endingAt(250, 28, "6.0"), at(262, 28, "(b)"), endingAt(370, 28, "5.9")],
  ];
  assert.deepEqual(await textOf(parts, { font: COURIER }), [
    "Year\t2020\t2019",
    "Loss\t$ (12,136.6)\t$ (11,961.6)",
    "Cost\t6.0(b)\t5.9",
  ]);
});

Deno.test("a line drawn through text strikes it, and an underline or a grid line does not", async () => {
  const line = (from, to, y) => `${from} ${750 - y} ${to - from} 0.6 re f\n`;
  const parts = [
    at(50, 0, "The term is two five years."),
    line(122, 140, -3),
    line(146, 170, 2),
    at(50, 14, "All of this goes"),
    line(50, 92, 11),
    line(92, 146, 11),
    at(50, 28, "A label"),
    line(20, 500, 25),
  ];
  assert.deepEqual(await textOf(parts, { font: COURIER }), [
    "The term is ~~two~~ five years.",
    "~~All of this goes~~",
    "A label",
  ]);
});

Deno.test("so it is in turned text, in an embedded drawing, and among other lines of one path", async () => {
  const text = at(50, 0, "Pay 200 180 now");
  const struck = `${text} 74 753 18 0.6 re f\n`;
  const pages = [
    ...["0 1 -1 0 800 0", "-1 0 0 -1 612 792", "0 -1 1 0 -300 700"].map((
      turn,
    ) => [`${turn} cm ${struck}`]),
    ["0.5 0 0 0.5 40 90 cm /X Do"],
    ["0 1 -1 0 800 0 cm /X Do"],
    [text, "74 753 m 92 753 l 50 600 m 300 600 l S"],
  ];
  const lines = await linesOf("a.pdf", pdfOf(pages, { font: COURIER, form: struck }));
  assert.deepEqual(lines.filter((_, n) => n % 2), pages.map(() => "Pay ~~200~~ 180 now"));
});

Deno.test("a rule strikes no text that is clipped out of sight", async () => {
  const clipped = (y) =>
    [`q 40 ${y} 200 20 re W n`, at(50, 0, "Terms"), "Q 50 753 30 0.6 re f"].map((part) =>
      `${part}\n`
    );
  assert.deepEqual(await textOf(clipped(700), { font: COURIER }), ["Terms"]);
  assert.deepEqual(await textOf(clipped(745), { font: COURIER }), ["~~Terms~~"]);
});

Deno.test("a button gives its caption, and a picture among text is marked, unless it is a logo", async () => {
  const picture = (side) =>
    `q ${side} 0 0 ${side} 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n`;
  const page =
    "/Annots [<< /Subtype /Widget /FT /Btn /Ff 65536 /T (b) /AP << /N 4 0 R >> /Rect [5 745 45 765] >>]";
  const button = Buffer.from(pdfOf([[at(50, 0, "Terms")]], { page, form: at(50, 0, "Accept") }))
    .toString()
    .replace("/Pages 2 0 R", "/Pages 2 0 R /AcroForm << /Fields [] >>");
  assert.equal((await linesOf("a.pdf", button)).slice(1).join(), "Terms,[button: Accept]");
  assert.deepEqual(await textOf([picture(40), at(50, 0, "Fees")]), ["Fees"]);
  assert.deepEqual(await textOf(["/X Do\n", at(50, 0, "Fees")], { form: picture(300) }), [
    "Fees",
    "[picture]",
  ]);
});

Deno.test("a font whose table names the wrong letters is a gap", async () => {
  const missingWith = async (table) => {
    const form = `begincmap 1 beginbfrange <61> <7A> <${table}> endbfrange endcmap`;
    const font = "/Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R";
    const lines = [0, 1, 2, 3, 4].map((n) => at(50, 14 * n, "the loan will fall due in march"));
    return (await converted({ "a.pdf": pdfOf([lines], { font, form }) }))["a.pdf"].missing;
  };
  assert.equal(await missingWith("0061"), undefined);
  for (const table of ["0062", "0064", "E000"]) {
    assert.equal(await missingWith(table), "text that cannot be decoded on 1 of 1 page");
  }
});

Deno.test("an i that is only ever part of a ligature makes no gap", async () => {
  const form = "begincmap 1 beginbfchar <6D> <006600660069> endbfchar endcmap";
  const font = "/Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R";
  const lines = [0, 1, 2, 3, 4].map((n) => at(50, 14 * n, "Head Omce"));
  assert.deepEqual(await textOf(lines, { font, form }), lines.map(() => "Head Office"));
});
