import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { utils, write } from "@e965/xlsx";
import * as fc from "fast-check";
import { unzipSync } from "fflate";
import { parseFormat, showNumber } from "../../lib/files/readers/office/number_format.ts";
import { sampleDocx, sampleWorkbook } from "../support/documents.ts";
import { assertMentions } from "../support/mod.ts";
import { converted, linesOf, zipOf } from "./support.ts";

/** Each is `[type, target]`, and its id is its place: r0, r1… */
const relations = (...list) =>
  `<Relationships>${
    list.map(([type, target], n) =>
      `<Relationship Id="r${n}" Type="x/${type}" Target="${target}"
        ${target.includes(":") ? 'TargetMode="External"' : ""}/>`
    ).join("")
  }</Relationships>`;
const table = (...rows) => ["--- Table ---", ...rows, "--- End of table ---"];
const saved = (name) => Deno.readFileSync(new URL(`files/${name}`, import.meta.url));

Deno.test("DOCX: raised digits, equations, symbols, boxes, links and hidden text keep their meaning", async () => {
  const run = (text, style = "") => `<w:r><w:rPr>${style}</w:rPr><w:t>${text}</w:t></w:r>`;
  const math = (text) => `<m:r><m:t>${text}</m:t></m:r>`;
  const field = (type, data = "") =>
    `<w:r><w:fldChar w:fldCharType="${type}">${data}</w:fldChar></w:r>`;
  const box = (state) =>
    field("begin", `<w:ffData><w:checkBox>${state}</w:checkBox></w:ffData>`) + field("end");
  const cases = {
    "10⁶": run("10") + run("6", '<w:vertAlign w:val="superscript"/>'),
    "$250¹": run("$250") + run("1", '<w:rStyle w:val="Up"/>'),
    "2 (1/3)": `<m:oMath>${math(2)}<m:f><m:num>${math(1)}</m:num><m:den>${
      math(3)
    }</m:den></m:f></m:oMath>`,
    "√(a+9)": `<m:oMath><m:rad><m:deg/><m:e>${math("a+9")}</m:e></m:rad></m:oMath>`,
    "≥5 μg": '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("5 ") +
      run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"),
    "☒☐": box('<w:default w:val="0"/><w:checked/>') + box('<w:default w:val="0"/>'),
    "terms <https://example.org/t>": field("begin") +
      '<w:r><w:instrText>HYPERLINK "https://example.org/t"</w:instrText></w:r>' +
      field("separate") + run("terms") + field("end"),
    "[hidden: draft]": run("draft", "<w:vanish/>"),
    "[not filled in: Your name]": `<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>${
      run("Your name")
    }</w:sdtContent></w:sdt>`,
  };
  const styles =
    '<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>';
  const blocks = Object.values(cases).map((runs) => ({ xml: `<w:p>${runs}</w:p>` }));
  assert.deepEqual(await linesOf("a.docx", sampleDocx(blocks, { styles })), Object.keys(cases));
});

Deno.test("DOCX: a merged cell is repeated, and a row that starts late keeps its columns", async () => {
  const cell = (text, style = "") =>
    `<w:tc><w:tcPr>${style}</w:tcPr><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:tc>`;
  const [start, goOn] = ['<w:vMerge w:val="restart"/>', "<w:vMerge/>"];
  const rows = [
    cell("North", start) + cell("A") + cell("100", start),
    cell("", goOn) + cell("B") + cell("", goOn),
    '<w:trPr><w:gridBefore w:val="2"/></w:trPr>' + cell("7"),
  ];
  const xml = `<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`;
  assert.deepEqual(
    await linesOf("a.docx", sampleDocx([{ xml }])),
    table("North\tA\t100", "North\tB\t[merged: 100]", "\t\t7"),
  );
});

Deno.test("XLSX: as a script writes it, with a part's name in another case and no results", async () => {
  const book = zipOf({
    "_rels/.rels": relations(["officeDocument", "xl/book.xml"]),
    "xl/book.xml": '<w><sheet name="S" r:id="r0"/><calcPr fullCalcOnLoad="1"/></w>',
    "xl/_rels/book.xml.rels": relations(["worksheet", "s.xml"], ["sharedStrings", "strings.xml"]),
    "xl/Strings.xml":
      '<sst><si><r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r></si></sst>',
    "xl/s.xml":
      `<w><row><c t="s"><v>0</v></c><c><v>0</v></c><c><f>SUM(B1:B9)</f><v>0</v></c></row></w>`,
  });
  assert.deepEqual(await linesOf("a.xlsx", book), [
    "--- Sheet S (1 row) ---",
    "m²\t0\t=SUM(B1:B9)",
  ]);
});

for (const [extension, bookType] of Object.entries({ xlsx: "xlsx", xlsb: "xlsb", xls: "biff8" })) {
  Deno.test(`${extension}: merged cells are repeated, and units, notes and links are shown`, async () => {
    const sheet = utils.aoa_to_sheet([["Region", "Price", "Day"], ["North", 12.5, 46085], [
      null,
      3,
    ]]);
    Object.assign(sheet.B2, { z: '"€"#,##0.00', c: [{ a: "Ada", t: "Agreed: 11" }] });
    Object.assign(sheet.B3, { z: '0.0" kg"', l: { Target: "https://example.org/" } });
    sheet.C2.z = "dd/mm/yyyy";
    sheet["!merges"] = [utils.decode_range("A2:A3")];
    const book = utils.book_new(sheet, "S");
    utils.book_append_sheet(book, utils.aoa_to_sheet([["é"]]), "Old");
    book.Workbook = { Sheets: [{}, { Hidden: 1 }] };
    assert.deepEqual(await linesOf(`a.${extension}`, write(book, { bookType, type: "buffer" })), [
      "--- Sheet S (3 rows) ---",
      "Region\tPrice\tDay",
      "North\t€12.5\t2026-03-04\t[note on B2: Agreed: 11]",
      "North\t3 kg\t\t[link in B3: https://example.org/]",
      "--- Sheet Old (1 row, hidden) ---",
      "é",
    ]);
  });
}

// LibreOffice saved this file. Its last string is too long for one record.
Deno.test("XLS: struck and raised text, symbols, text boxes and tick boxes are read", async () => {
  assert.deepEqual(await linesOf("a.xls.gz", saved("prices.xls.gz")), [
    "--- Sheet First (2 rows) ---",
    "Plain\t[box in A1: ☒ Pets]",
    "\t[box in A2: ☐ Smoking]",
    "--- Sheet Prices (6 rows) ---",
    "Item\tOld\tNew",
    "Desk\t~~200~~\t180\t[note on A2: Oak]",
    "Lamp\t~~40~~ 35\t✓",
    "Below 10⁶",
    "",
    "\t\t\t[text box: Prices exclude tax]",
    "--- Sheet Long (1 row) ---",
    `${"é".repeat(2500)}~~gone~~${"日".repeat(2500)}~~too~~`,
  ]);
});

// LibreOffice saved this file.
Deno.test("a conditional format that strikes cells is a gap in XLS and ODS", async () => {
  const files = await converted({
    "a.xls.gz": saved("tasks.xls.gz"),
    "b.ods": zipOf({
      "styles.xml":
        '<s><style name="Done"><text-properties text-line-through-style="solid"/></style></s>',
      "content.xml": '<d><automatic-styles><style name="c"><map apply-style-name="Done"/></style>' +
        "</automatic-styles><spreadsheet/></d>",
    }),
  });
  for (const { missing } of Object.values(files)) assertMentions(missing, "conditional format");
});

Deno.test("an XLS file that ends in zeros is cut short, or refused if its container is lost", async () => {
  const book = utils.book_new(utils.aoa_to_sheet([["Desk", 200]]), "S");
  utils.book_append_sheet(book, utils.aoa_to_sheet([["Lamp", 40]]), "T");
  const whole = write(book, { bookType: "biff8", type: "buffer" });
  const zeroedFrom = (at) => Buffer.from(whole).fill(0, at);
  const files = await converted({
    "a.xls": zeroedFrom(whole.lastIndexOf("09081000", -1, "hex")),
    "b.xls": zeroedFrom(512),
  });
  assert.equal(files["a.xls"].missing, "it is cut short");
  assertMentions(files["b.xls"].problem, "unfinished download");
});

Deno.test("a struck font is read in XLSB, and is a gap in Excel's XML", async () => {
  const book = utils.book_new(utils.aoa_to_sheet([["Desk", 200]]), "S");
  const parts = unzipSync(write(book, { bookType: "xlsb", type: "buffer" }));
  const styles = parts["xl/styles.bin"];
  // The only font's flags stand before its weight, which is 400.
  styles[Buffer.from(styles).indexOf("\x90\x01", 0, "latin1") - 2] |= 8;
  assert.equal((await linesOf("a.xlsb", zipOf(parts)))[1], "~~Desk~~\t~~200~~");

  const xml = write(book, { bookType: "xlml", type: "string" });
  const files = await converted({ "a.xls": xml, "b.xls": xml.replace("Desk", "<S>Desk</S>") });
  assert.equal(files["a.xls"].missing, undefined);
  assertMentions(files["b.xls"].missing, "struck");
});

Deno.test("XLSX: a run's own font overrules its cell's, a rule that strikes and a picture are named, and an ActiveX box is a gap", async () => {
  const book = zipOf({
    "_rels/.rels": relations(["officeDocument", "book.xml"]),
    "book.xml": '<w><sheet name="S" r:id="r0"/></w>',
    "_rels/book.xml.rels": relations(["worksheet", "s.xml"], ["styles", "styles.xml"], [
      "richValueRel",
      "v.xml",
    ]),
    "styles.xml": '<s><fonts><font><strike/></font></fonts><cellXfs><xf fontId="0"/></cellXfs>' +
      "<dxfs><dxf><font><strike/></font></dxf></dxfs></s>",
    "s.xml": '<w><row><c t="inlineStr"><is><r><t>40</t></r><r><rPr/><t> 35</t></r></is></c>' +
      '<c t="e" vm="1" s="1"><v>#VALUE!</v></c></row>' +
      '<x14:conditionalFormatting><x14:cfRule type="top10" rank="2"><x14:dxf><font><strike/></font>' +
      "</x14:dxf></x14:cfRule><xm:sqref>B1:B9</xm:sqref></x14:conditionalFormatting>" +
      '<conditionalFormatting sqref="A1:A9"><cfRule type="expression" dxfId="0">' +
      "<formula>$B1=1</formula></cfRule></conditionalFormatting></w>",
    "_rels/s.xml.rels": relations(["control", "box.xml"], ["drawing", "d.xml"]),
    "d.xml": "<d><oneCellAnchor><from><row>0</row></from><pic/></oneCellAnchor></d>",
    "box.xml": '<ax:ocx ax:classid="{8BD21D40-EC42-11CE-9E0D-00AA006002F3}"/>',
  });
  const { "a.xlsx": { text, missing } } = await converted({ "a.xlsx": book });
  assertMentions(
    text,
    "\n~~40~~ 35\t[picture]\t[B1:B9 struck out where: top10 rank=2] ",
    "[A1:A9 struck out where: $B1=1] [picture]\n",
  );
  assertMentions(missing, "tick boxes");
});

Deno.test("hidden rows and columns are marked", async () => {
  const sheet = utils.aoa_to_sheet([["Desk", 200, 180], ["Lamp", 40]]);
  Object.assign(sheet, { "!rows": [{}, { hidden: true }], "!cols": [{}, {}, { hidden: true }] });
  for (const bookType of ["xlsx", "xlsb"]) {
    const book = write(utils.book_new(sheet, "S"), { bookType, type: "buffer" });
    assert.deepEqual(await linesOf(`a.${bookType}`, book), [
      "--- Sheet S (2 rows, 1 marked [hidden row], hidden columns: C) ---",
      "Desk\t200\t180",
      "Lamp\t40\t\t[hidden row]",
    ]);
  }
});

Deno.test("a number keeps its whole value, whatever its format rounds or scales", () => {
  const formats = {
    "#,##0.00_);[Red](#,##0.00)": ["", ""],
    '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)': ["$", ""],
    "#,##0.00\\ [$€-407]": ["", " €"],
    '[$CHF-807] 0.0,,"m"': ["CHF ", ""],
    '0" days"': ["", " days"],
    "0.00E+00": ["", ""],
  };
  const number = fc.integer().map((cents) => cents / 100);
  fc.assert(
    fc.property(number, fc.constantFrom(...Object.entries(formats)), (value, [code, around]) => {
      assert.equal(showNumber(`${value}`, parseFormat(code)), around.join(`${value}`));
    }),
    { seed: 1 },
  );
});

Deno.test("PPTX: slides come in their own order, with tables, charts and notes", async () => {
  const shape = (runs, role = "") =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${role}"/></p:nvPr></p:nvSpPr><p:txBody><a:p>${runs}</a:p></p:txBody></p:sp>`;
  const run = (text, style = "<a:rPr/>") => `<a:r>${style}<a:t>${text}</a:t></a:r>`;
  const cell = (text) => `<a:tc><a:txBody><a:p>${run(text)}</a:p></a:txBody></a:tc>`;
  const slide = (shapes, show = 1) =>
    `<p:sld show="${show}"><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`;
  const point = (value) => `<c:pt idx="0"><c:v>${value}</c:v></c:pt>`;
  const deck = zipOf({
    "_rels/.rels": relations(["officeDocument", "deck.xml"]),
    "deck.xml": '<p:sldIdLst><p:sldId id="7" r:id="r1"/><p:sldId id="8" r:id="r0"/></p:sldIdLst>',
    "_rels/deck.xml.rels": relations(["slide", "1.xml"], ["slide", "2.xml"]),
    "2.xml": slide(
      shape(run("Dose"), "title") + shape(run("9"), "sldNum") +
        shape(
          run("10") + run("6", '<a:rPr baseline="30000"/>') +
            run(" source", '<a:rPr><a:hlinkClick r:id="r1"/></a:rPr>'),
        ),
    ),
    "_rels/2.xml.rels": relations(["notesSlide", "notes.xml"], [
      "hyperlink",
      "https://example.org/s",
    ]),
    "notes.xml": shape(run("Speak slowly")),
    "1.xml": slide(`<a:tbl><a:tr>${cell("")}${cell("5")}</a:tr></a:tbl><c:chart r:id="r0"/>`, 0),
    "_rels/1.xml.rels": relations(["chart", "chart.xml"]),
    "chart.xml": `<c:chart><c:ser><c:tx>${point("Sales")}</c:tx><c:cat>${
      point("Q1")
    }</c:cat><c:val>${point(1.5)}</c:val></c:ser></c:chart>`,
  });
  assert.deepEqual(await linesOf("a.pptx", deck), [
    "--- Slide 1 ---",
    "# Dose",
    "10⁶ source <https://example.org/s>",
    "[speaker's notes: Speak slowly]",
    "--- Slide 2 (hidden) ---",
    ...table("\t5"),
    "[chart]",
    ...table("\tQ1", "Sales\t1.5"),
  ]);
});

Deno.test("OpenDocument: text, sheets and slides read as Office's do", async () => {
  const styles =
    `<style:style style:name="Up"><style:text-properties style:text-position="super 58%"/></style:style>
    <text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/></text:list-style>`;
  const file = (kind, body, more) =>
    zipOf({
      "content.xml":
        `<d><office:automatic-styles>${styles}</office:automatic-styles><office:${kind}>${body}</office:${kind}></d>`,
      ...more,
    });
  const million = '<text:p>10<text:span text:style-name="Up">6</text:span></text:p>';
  const note =
    "<office:annotation><dc:creator>Ada</dc:creator><dc:date>2026</dc:date><text:p>Check</text:p></office:annotation>";
  const text = file(
    "text",
    `<text:tracked-changes><text:p>deleted</text:p></text:tracked-changes>
     <text:list text:style-name="L"><text:list-item>${million}</text:list-item></text:list>
     <text:p>Pay <draw:frame text:anchor-type="as-char"><draw:object xlink:href="./O"/></draw:frame>${note}</text:p>`,
    {
      "META-INF/manifest.xml": '<manifest:file-entry manifest:full-path="O/content.xml"/>',
      "O/content.xml": "<math><mfrac><mn>1</mn><mn>3</mn></mfrac></math>",
    },
  );
  assert.deepEqual(await linesOf("a.odt", text), ["a) 10⁶", "Pay (1/3)[comment by Ada: Check]"]);

  const sheet = file(
    "spreadsheet",
    `<table:table table:name="S"><table:table-row table:number-rows-repeated="2"/>
     <table:table-row table:visibility="collapse"><table:table-cell table:number-columns-repeated="2"/>
     <table:table-cell office:value-type="currency" office:value="1234.567">${note}<text:p>1.234,57 €</text:p></table:table-cell>
     </table:table-row><table:table-row table:number-rows-repeated="1048000"/></table:table>`,
  );
  assert.deepEqual(await linesOf("a.ods", sheet), [
    "--- Sheet S (3 rows, 1 marked [hidden row]) ---",
    "",
    "",
    "\t\t1234.567 €\t[hidden row] [note on C3: Check]",
  ]);

  const page =
    `<draw:page><draw:frame><draw:text-box>${million}</draw:text-box></draw:frame></draw:page>`;
  assert.deepEqual(await linesOf("a.odp", file("presentation", `<draw:page/>${page}`)), [
    "--- Slide 1 ---",
    "--- Slide 2 ---",
    "10⁶",
  ]);
});

Deno.test("RTF keeps its raised digits, hidden text, boxes and scripts", async () => {
  const rtf = String
    .raw`{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\fnil Symbol;}}5 {\f1 m}g, 10{\super 6} or 10\super 7\nosupersub  {\strike old} {\v draft}\par
    caf\'e9 \u26085?\par
    {\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} Pets\par}`;
  assert.deepEqual((await linesOf("a.rtf", rtf)).map((line) => line.trim()), [
    "5 μg, 10⁶ or 10⁷ ~~old~~ [hidden: draft]",
    "café 日",
    "☒ Pets",
  ]);
});

// LibreOffice saved these files, from text that was written for this test.
Deno.test("DOC and PPT are read, and say what their old formats lose", async () => {
  const files = await converted({
    "a.doc.gz": saved("report.doc.gz"),
    "b.ppt.gz": saved("slides.ppt.gz"),
    "c.ppt.gz": saved("figures.ppt.gz"),
  });
  assertMentions(
    files["a.doc.gz"].text,
    "Limit 10⁶ of H2O. ~~old~~ [hidden: secret] 日本語",
    "the terms <https://example.com/x>",
    "≥5 μg",
    "North\t\t900\nNorth\t5",
    "[comments]: Should be 260",
  );
  assertMentions(files["a.doc.gz"].missing, "symbols", "boxes", "equations");
  assertMentions(files["b.ppt.gz"].text, "slides are not marked", "Sales rose in März");
  assert.equal(files["b.ppt.gz"].missing, undefined);
  assert.deepEqual(["b", "c"].map((name) => files[`${name}.ppt.gz`].text.endsWith("[picture]\n")), [
    false,
    true,
  ]);
  assertMentions(files["c.ppt.gz"].missing, "charts", "raised digits", "tables' columns");
});

Deno.test("an EPUB's chapters come in reading order, as a browser shows them", async () => {
  const book = zipOf({
    "META-INF/container.xml": '<rootfile full-path="b/index.opf"/>',
    "b/index.opf": `<p><item id="x" href="last%20one.xhtml"/><item id="y" href="z.xhtml"/>
      <item id="s" href="s.css"/><itemref idref="y"/><itemref idref="x"/></p>`,
    "b/s.css": "span.up { vertical-align: super }",
    "b/z.xhtml":
      '<h2>One</h2><script>x()</script><p>10<span class="up">6</span> &amp;\n m<sup>2</sup></p>',
    "b/last one.xhtml": `<ol start="3"><li><input type="checkbox" checked/>Go</li></ol>
      <table><tr><td rowspan="2">N</td><td>1</td></tr><tr><td>2</td></tr></table>`,
  });
  assert.deepEqual(await linesOf("a.epub", book), [
    "## One",
    "10⁶ & m²",
    "3. ☒ Go",
    ...table("N\t1", "N\t2"),
  ]);
});

Deno.test("a file that a program saved under another format's name is read as what it is", async () => {
  const files = await converted({
    "export.xls": "<html><table><tr><td>007</td><td></td><td>5</td></tr></table>",
    "tabs.xls": "a\tb\n",
    "letter.doc": String.raw`{\rtf1 Dear Ada\par}`,
    "new.doc": sampleDocx(["Dear Bo"]),
    "pose.msg": "float64 x\n",
  });
  assert.deepEqual(Object.values(files).map(({ text }) => text), [
    table("007\t\t5").join("\n") + "\n",
    "Dear Ada\n",
    "Dear Bo\n",
    "float64 x\n",
    "a\tb\n",
  ]);
});

Deno.test("a document that is damaged anywhere gives its own text, or says that it does not", async () => {
  const whole = {
    docx: sampleDocx(["Pay 100", [["a", "5"]]]),
    xlsx: sampleWorkbook({ S: [["Pay", 100]] }),
  };
  for (const [extension, bytes] of Object.entries(whole)) {
    const places = [...bytes.keys()].filter((at) => at % 7 === 0);
    const copies = places.map((at) => [`${at}.${extension}`, bytes.with(at, bytes[at] ^ 0x55)]);
    const files = await converted({ ...Object.fromEntries(copies), [`a.${extension}`]: bytes });
    const { text: expected } = files[`a.${extension}`];
    const wrong = Object.entries(files)
      .filter(([, { text, problem, missing }]) => !problem && !missing && text !== expected);
    assert.deepEqual(wrong, []);
  }
});
