// Tables as people publish them: which rows are records, what the columns are, and what is told.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { enginesOn, linesOf } from "./support.ts";

const FOLDER = join(import.meta.dirname, "tables");
const WORKBOOKS = Object.fromEntries(
  readdirSync(FOLDER).map((name) => [name, readFileSync(join(FOLDER, name))]),
);

/**
 * Each case is a file's text, a query on `t`, the values of its rows, and a pattern for its notes.
 * With no pattern, it has none. A `/` between spaces ends a line. Several files are a glob.
 */
async function check(cases) {
  const files = { ...WORKBOOKS };
  const names = cases.map(([text], n) => {
    if (text in WORKBOOKS) return text;
    const parts = typeof text === "string" ? { "t.csv": text } : text;
    for (const [name, part] of Object.entries(parts)) {
      files[`${n}/${name}`] = part.replaceAll(" / ", "\n");
    }
    return `${n}/${Object.keys(parts).length > 1 ? "*" : Object.keys(parts)[0]}`;
  });
  await using engines = await enginesOn(files);
  const failures = [];
  for (const [n, [text, query, expected, told = /^$/]] of cases.entries()) {
    const run = engines.query(query.replace(/FROM t(\S*)/, `FROM '${names[n]}$1'`));
    try {
      if (expected instanceof RegExp) await assert.rejects(run, expected);
      else {
        assert.deepEqual((await run).value.flatMap(Object.values), expected);
        assert.match((await run).notes.join("\n"), told);
      }
    } catch (error) {
      failures.push(`${JSON.stringify(text).slice(0, 150)}: ${error.message}`);
    }
  }
  assert.equal(failures.length, 0, failures.join("\n"));
}

const SUM = "SELECT sum(n), count(*) FROM t";
const NAMES = "SELECT column_name FROM (DESCRIBE FROM t )";

Deno.test("totals are set aside in any language, and a sum that may be chance is kept", () =>
  check([
    ["k,n / a,10 / b,20 / Total sales,30", SUM, [30, 2], /1 total: row 4 "Total sales \| 30"/],
    ["k,n / a,10 / b,20 / c,35 / Yhteensä,65", SUM, [65, 3], /1 total: row 5/],
    ["k,unit,n / a,USD,10 / b,USD,50 / Total,USD,60", SUM, [60, 2], /1 total/],
    ["k,n / a,10 / b,25 / ,35", SUM, [35, 2], /1 total/],
    ["k,n / a,33.3 / b,33.3 / c,33.3 / Alle,100", SUM, [99.9, 3], /1 total/],
    ["k,n / a,1 / b,2 / Total A,3 / c,5 / Total B,5 / Total,8", SUM, [8, 3], /3 totals/],
    ["k,n / a,1 / b,4 / c,7 / X,12 / d,5 / e,9 / f,2 / Y,16 / Z,28", SUM, [28, 6], /3 totals/],
    ["k,n / World,7395 / Asia,4501 / Africa,1287 / Rest,1607", SUM, [7395, 3], /row 2 "World/],
    ["k,n / N,60 / a,25 / b,35 / S,47 / c,40 / d,7 / Grand Total,107", SUM, [107, 4], /3 totals/],
    ["k,n / a,10 / b,20 / c,30 / d,60", SUM, [120, 4], /kept as records row 5 .* may be totals/],
    [
      "k,n / a,412 / b,977 / c,241 / Alle,1630 / Mittel,543",
      SUM,
      [3803, 5],
      /row 5 .* may be totals/,
    ],
    ["k,n / a,10 / b,20 / c,30", SUM, [60, 3], /kept as records row 4 .* may be totals/],
    ["k,n / a,10 / b,25 / c,4 / d,8 / e,3 / Total,55", SUM, [50, 5], /1 summary row: row 7/],
    ["k,n / a,10 / b,25 / c,52 / Mean,29", SUM, [116, 4], /row 5 .* may be summaries/],
    ["k,n / a,17 / Total Energies,8 / b,4", SUM, [29, 3]],
    [
      "y,n,a,b / 2023,200,50,80 / 2024,220,75,60 / Change,10,50,-25",
      SUM,
      [420, 2],
      /1 summary row/,
    ],
    [
      "k,n / men,7 / women,9 / Total,16 / old,4 / young,12 / Total,16",
      SUM,
      [32, 4],
      /one total 2 times/,
    ],
    [
      {
        "t.html": "<table><thead><tr><th>k<th>n<tbody><tr><td><b>a<td>12<tr><td>b<th>30" +
          "<tfoot><tr><td>Total<td>42</table>",
      },
      SUM,
      [42, 2],
      /1 total/,
    ],
    ["k,n, / a,1, / ,,0 / b,5,", SUM, [6, 2], /1 stray cell: row 3/],
    ["id,n / 1,5 / 2,7 / 3,1", SUM, [13, 3]],
    ["k,n / a,1 / b,5 / Total,6 / , / (a) A remark., / (b) More.,", SUM, [6, 2], /2 footnotes/],
    ["n,k,note / 121,a, / ,b,x / 46,c,x", SUM, [167, 3]],
    ["k,n / a,1 / b, / c,5 / d,", SUM, [6, 4]],
    [
      { "a.csv": "k,n / a,1 / b,5 / Total,6", "b.csv": "k,n / a,2 / b,7 / Total,9" },
      SUM,
      [15, 4],
      /^\S+a.csv: set aside 1 total.*likewise in 1 more file \S+b.csv\)$/,
    ],
  ]));

Deno.test("totals that follow no plan are found by their figures, or named", () => {
  const ages = "0-4,5006,2561 / 5-9,5319,2725 / 10-14,5620,2879 / 15-19,6054,3112";
  const region = (n, off = 0) =>
    `R,${9529 + 3 * n + off},${5491 + 3 * n + off},${5184 + 3 * n + off} / ` +
    `a,${6003 + n},${1201 + n},${951 + n} / b,${2417 + n},${3373 + n},${212 + n} / ` +
    `c,${1109 + n},${917 + n},${4021 + n}`;
  const bySex = (all) =>
    ["2023,a", "2023,b", "2024,a", "2024,b"].flatMap((key, n) => [
      [key, all, 1234 + 14 * n],
      [key, "F", 433 + 3 * n],
      [key, "M", 801 + 11 * n],
    ]).sort((a, b) => a[1] < b[1] ? -1 : 1).join(" / ");
  return check([
    [`People / age,n,men / ${ages} / 0-14,15945,8165`, SUM, [21_999, 4], /1 total: row 7/],
    [
      [
        "k,n,x,y",
        region(0),
        region(10),
        region(20),
        region(30, 25),
        "Capital,7013,5107,3301",
        "City,7013,5107,3301",
      ]
        .join(" / ").replace(/(,\w+){3}/g, "$&$&"),
      SUM,
      [45_309, 13],
      /5 totals/,
    ],
    [
      "Jobs / k,n,rate,pay,age / A,1003,41,17,33 / a,501,40,21,38 / b,302,43,14,31 / c,201,39,12,29 / " +
      "B,2117,52,30,44 / d,905,50,33,45 / e,711,55,27,47 / f,502,51,29,41 / " +
      "C,1431,60,22,51 / g,613,61,25,50 / h,407,58,19,53 / i,412,62,21,52",
      SUM,
      [4554, 9],
      /3 totals/,
    ],
    [`k,n${" / a,1250 / b,1475 / c,1830 / Region,4555".repeat(3)}`, SUM, [13_665, 9], /3 totals/],
    [
      "Sales / k,n / x,77.31 / a,123456.78 / b,234567.89 / Benelux,358024.67 / d,50.5 / e,70.25",
      SUM,
      [358_222.73, 5],
      /1 total: row 6/,
    ],
    [`y,k,sex,n / ${bySex("Total")}`, SUM, [5020, 8], /4 totals/],
    [`y,k,sex,n / ${bySex("Both")}`, SUM, [10_040, 12], /labelled "Both", which may be totals/],
    ["k,n / a,412 / b,977 / c,153 / d,88 / Toplam,1700", SUM, [3330, 5], /"Toplam . 1700", which/],
    [
      "Energy / In GWh / k,n / a,311 / Union,2950 / b,1270 / c,95 / d,1402 / e,40 / f,77",
      SUM,
      [6145, 7],
      /none is a total: row 5 "Union"/,
    ],
    [
      `k,series,n,m / ${["a,200,310", "b,301,402", "c,500,715", "d,12,19"].join(" / ")}`
        .replace(/ \/ (\w),/g, " / $1,People (total),"),
      SUM,
      [1013, 4],
    ],
    [
      "Sales / k,n,a,b / x,200,50,80 / Margin,9%,41%,7% / y,230,75,60",
      SUM,
      [430, 2],
      /1 summary row/,
    ],
  ]);
});

Deno.test("what publishers put around a table is not taken for its records", () => {
  const [head, rows] = ["k,n,a,b,c", "x,12,70,5,31 / y,30,4,61,9 / z,7,22,18,50"];
  return check([
    [`${head} / 1,2,3,4,5 / ${rows}`, SUM, [49, 3], /rows 1 to 2 for its header: "k", "n"/],
    [`Prices,,,,$m / ${head} / ${rows}`, SUM, [49, 3], /1 title row/],
    [
      `Dataset:,Power / Updated:,2026-06-10\n\nPeriod,,Year / Kind,,All / Unit,,GWh\n\n${head} / ${rows}` +
      "\n\nFlags: / b,break / e,estimated / p,provisional",
      SUM,
      [49, 3],
      /5 title rows[^]*4 footnotes/,
    ],
    [
      "GDP,2020,2021,2022\n\nx,no data,no data,no data / y,no data,31,47 / z,5,8,9 / w,6,3,2",
      'SELECT count(*), sum("2021") FROM t',
      [4, 42],
      /'no data'/,
    ],
    [
      `"Prices" 1 2\n\n${head} / ${rows}\n\nNotes: / 1,"See <a href="x">this</a>."`,
      SUM,
      [49, 3],
      /2 footnotes/,
    ],
    [`${head} / ${rows} / "w" Jr,1,2,3,"4"`, SUM, /quoted cell in row 5 is not closed/],
    [`${head} / "x "1" y",1,2,3,4 / ${rows}`, SUM, /quoted cell in row 2 is not closed/],
    [
      "Areas / id,k,n,a,b / 01,North,,, / 011,Coast,,, / 0111,x,12,70,5 / 0112,y,30,4,61 / 02,South,,, / 0201,z,7,22,18",
      "SELECT section, sum(n) FROM t GROUP BY 1 ORDER BY 1",
      ["01 North / 011 Coast", 42, "02 South", 7],
      /3 headings/,
    ],
    [
      "Births / ,Age,0,1,2,3+ / F,a,9,4,7,1 / M,b,3,8,2,6",
      'SELECT sum("2") FROM t',
      [9],
      /for its header/,
    ],
    ["k,2024 Jan,2024 Feb / x,12,5 / y,30,8", 'SELECT sum("2024 Jan") FROM t', [42]],
    [
      ",2023,,2024, / k,n,m,n,m / x,1,5,3,9 / y,7,2,8,4\n\n,2025,,2026, / k,n,m,n,m / x,6,1,4,2",
      "FROM t",
      /Name one of the 2 tables.*2023 n.*2025 n/,
    ],
    [
      `Pay / ${head} / ${rows} / Women,,,, / x,8,41,3,17 / y,21,2,50,6`,
      "SELECT sum(n) FROM t WHERE section = 'Women'",
      [29],
      /1 heading/,
    ],
    [
      `Index / ${head} / ${rows} / Regions,..,..,..,..`,
      SUM,
      [49, 4],
      /row 6 "Regions.*may be headings/,
    ],
    [
      `${head} / ${rows}\n\nNotes / a. One / b. Two / Ranks / ${"x,1,Chad,2,Mali / ".repeat(3)}`,
      SUM,
      /Name one of the 2 tables/,
    ],
    [`Stock / ${head} / ,,1,2, / ${rows}`, SUM, [49, 4], /row 3 "1 . 2", which may be summaries/],
    [
      `${head} / Port,13,5,27,8 / Dock,13,5,27,8\n\n${rows} / Total,49,96,84,90`,
      SUM,
      [75, 5],
      /row 2 "Port.*one part/,
    ],
    ["People\n\n,2019 / x,12 / y,30", 'SELECT sum("2019") FROM t', [42], /for its header/],
    ["k,n / a,15 / b,7 / Total,22 / c,1920 / d,4 / Total,1924", SUM, [1946, 4], /2 totals/],
    ["k,m,n / a,x,5 / Page 2,, / b,y,9", SUM, [14, 3], /row 3 "Page 2", which may be/],
    ["name,type / id,int / Name,Type", "SELECT count(*) FROM t", [1], /1 repeated header: row 3/],
  ]);
});

Deno.test("a clean table keeps the records that look like totals, headings or footnotes", () => {
  const many = `k,item,n\n${linesOf(50_000, (k) => `name ${k % 9},x,2`)}`;
  const orders = Array.from({ length: 300 }, (_, n) => {
    const [count, price] = [n * n % 7 % 4 + 1, [19.99, 49.95, 129.99, 7.25][n * n * n % 11 % 4]];
    return `A-${n},${count},${(count * price).toFixed(2)}`;
  });
  const prices = Array.from(
    { length: 70 },
    (_, n) => [
      1950 + n,
      ...Array.from({ length: 12 }, (_, month) => (23.5 * 1.036 ** (n + month / 12)).toFixed(1)),
    ],
  );
  prices.unshift(["year", ..."abcdefghijkl"]);
  const kept = /^[^\n]*kept as records[^\n]*$/;
  return check([
    ["k,n / Shell,500 / BP,320 / Total,410", SUM, [1230, 3], kept],
    ["k,n / Soap,5 / Colgate Total,5 / Tea,7", SUM, [17, 3], kept],
    ["k,n / Ann,1000 / Bo,2000 / Total Wine,3040 / Di,4520", SUM, [10_560, 4], kept],
    ["k,d,n / a,2026-01-02,500 / Total,2026-01-03,500 / b,2026-01-04,3", SUM, [1003, 3], kept],
    ["d,k,n / 2026-01-01,a,5 / 2026-01-03,b,9 / 2026-02-01,c,7 / TBD,d,9", SUM, [30, 4], kept],
    [
      "d,n / 2026-01-01,1200.51 / 2026-01-02,100.11 / 2026-01-03,20.01 / 2026-01-04,1320.63",
      SUM,
      [2641.26, 4],
      kept,
    ],
    ["k,note / Soap,ok / Colgate Total, / Tea, / Milk,late / Rice,", "SELECT count(*) FROM t", [5]],
    [
      "Prices / k,n / a,19.99 / b,249.95 / c,129.99 / Set,379.94 / d,39.5 / e,1.2",
      SUM,
      [820.57, 6],
      kept,
    ],
    [
      "Class / id,k,a,b,n / 1,Ann,,, / 2,Bob,71,20,20 / 3,Cy,33,44,12 / 4,Di,,, / 5,Eve,52,91,18",
      SUM,
      [50, 5],
      kept,
    ],
    [`Orders / k,a,n / ${orders.join(" / ")}`, "SELECT count(*) FROM t", [300]],
    [`Prices / ${prices.join(" / ")}`, "SELECT count(*) FROM t", [70]],
    [
      "d,a,b,n / 2026-01-05,4,4,4 / 2026-01-12,4.2,4.2,4.2 / 2026-01-19,5,5,5 / 2026-01-26,4,3,6",
      SUM,
      [19.2, 4],
    ],
    ["id,a,b,n / 1,2,3,4 / 2,250,1,3 / 3,100,4,2", SUM, [9, 3]],
    ["k,a,b,c,n / 1,2,3,4,5 / 2,5,1,1,3 / 3,1,4,2,2", SUM, [10, 3]],
    ["k,a,b,n\n\nAnn,10,20,30 / Bo,7,41,3 / Cy,9,2,14", SUM, [47, 3]],
    ["k,n / Ann,5 / Bo,7 / Dyn Inc.,", SUM, [12, 3], kept],
    ["k / + / ++ / +++ / + / +++", "SELECT count(*) FROM t", [5]],
    ["k,city,n / A-1,, / A-2,Oslo,5 / A-3,Rome,7", SUM, [12, 3]],
    [`${many}Total,x,4\n`, SUM, [100_004, 50_001], kept],
    [`${many}name 1,,50000\n`, SUM, [150_000, 50_001]],
  ]);
});

Deno.test("an empty cell in a list does not make a title of the rows above it", () => {
  const count = "SELECT count(k) FROM t";
  return check([
    ["k / Ann\n\nBob / Cy", count, [3], /took row 1 "k" for its header, not row 4 "Bob"/],
    ["n / 5 / late\n\nlate / 7 / 9", SUM, [21, 5], /'late'/],
    ["Weights\n\nn / 5 / 7 / 1", SUM, [13, 3]],
    [`k\n${linesOf(90_000, (n) => n % 50 ? "some words" : "")}`, count, [88_200]],
    [`k\n${linesOf(90_000, (n) => n === 50_000 ? "k" : "some words")}`, count, [90_000]],
  ]);
});

Deno.test("several tables in one file are joined if they are alike, and named if not", () => {
  const two = "k,n / a,1 / b,5\n\nid,x,y / 1,7,9 / 2,3,4";
  const beside = "k,n,,k,n / a,1,,c,5 / b,3,,d,7 / Total,4,,e,11";
  return check([
    [
      "Travel, / k,n / a,100 / b,200 / Total,300 / , / Paper, / k,n / c,10 / d,20 / Total,30",
      "SELECT section, sum(n) FROM t GROUP BY 1 ORDER BY 1",
      ["Paper", 30, "Travel", 300],
      /2 totals/,
    ],
    [
      "country,2023,2024 / DE,1,2 / FR,5,6 / IT,3,9\n\nRU,n/a,n/a / US,7,8 / JP,2,2",
      'SELECT sum("2024"), count(*) FROM t',
      [27, 6],
    ],
    [
      "k,n / a,1 / b,5\n\nc,pending / d,3",
      SUM,
      [9, 4],
      /may be headings, headers[^]*NULL where its cell has 'pending'/,
    ],
    [two, SUM, /Name one of the 2 tables.*#1' \(rows 2 to 3: k, n\).*#2'/],
    ["k,n / a,1 / b,5 / n,k / 2,a / 7,b", SUM, /Name one of the 2 tables/],
    [two, "SELECT sum(n) FROM t#1", [6]],
    [two, "SELECT sum(y) FROM t#2", [13]],
    [two.replace("\n\n", " / "), "SELECT sum(n) FROM t#1", [6]],
    [two, "SELECT row, column1 FROM t#cells WHERE row > 2", [3, "b", 5, "id", 6, "1", 7, "2"]],
    [beside, "SELECT sum(n) FROM t#1", [4], /1 total/],
    [beside, "SELECT sum(n) FROM t#2", [23]],
    [
      {
        "t.html": "<table><tr><td><table><tr><th>k<th>n<tr><td>a<td>1</table></table><table>" +
          "<tr><th rowspan=2>y<th colspan=2>Sales<tr><th>k<th>n<tr><td rowspan=2>2024" +
          '<td><a href="https://example.com">a</a><td>1,200<tr><td>b<td>30</table>',
      },
      'SELECT y, "Sales k", "Sales n" FROM t/2',
      [2024, "a", 1200, 2024, "b", 30],
      /rows 1 to 2 for its header/,
    ],
  ]);
});

Deno.test("a header keeps each of its levels, and is not taken for records", () =>
  check([
    [
      "years-over-quarters.xlsx",
      NAMES,
      ["Region", "2024 Q1", "2024 Q2", "2025 Q1", "2025 Q2"],
      /1 to 2/,
    ],
    [",2024,,2025, / k,Q1,Q2,Q1,Q2 / a,1,2,3,4", NAMES, [
      "k",
      "2024 Q1",
      "2024 Q2",
      "2025 Q1",
      "2025 Q2",
    ], /1 to 2/],
    [",Yes,,No,\n\nk,n,%,n,% / a,1,2,3,4", 'SELECT "No n" FROM t', [3], /rows 1 to 3/],
    ["three-row-header.xlsx", 'SELECT sum("Response No no.") FROM t', [11857], /rows 1 to 3/],
    ["units-row.xlsx", 'SELECT sum("sales $m") FROM t', [42625], /rows 1 to 2/],
    ["group-row.xlsx", 'SELECT sum("Values quantity") FROM t', [26], /rows 1 to 2/],
    ["# energy,count / 0.0,1 / 0.1,4 / 0.2,9", "SELECT sum(count), max(energy) FROM t", [14, 0.2]],
    ["size,10,20,30 / a,7,1,4 / b,2,9,3", 'SELECT sum("20") FROM t', [10], /for its header/],
    ["a,7 / b,2", "SELECT sum(column2) FROM t", [9], /no header/],
    ["ann@a.org / bo@b.org / cy@c.org", "SELECT count(*) FROM t", [3], /no header/],
    ["apple / pear / plum", "SELECT count(*) FROM t", [2], /"apple" for its header/],
    [
      "Ann,Leeds / Bo,York / Cy,Hull",
      "SELECT count(*) FROM t",
      [2],
      /"Ann . Leeds" for its header/,
    ],
    ["| k | n | / |---|---| / | a | 5 | / | b | 9 |", SUM, [14, 2]],
    ["k,n / (text),(kg) / a,1.5 / b,7", 'SELECT sum("n (kg)") FROM t', [8.5], /rows 1 to 2/],
    ["name,city / Ann,Leeds / Bo,York", "SELECT count(*) FROM t", [2]],
    ["k,n / a,absent / b,5 / c,7", SUM, [12, 3], /NULL where its cell has 'absent'/],
  ]));

Deno.test("a label that is written once holds for its rows, and an amount counts once", () =>
  check([
    [
      { "t.html": "<table><tr><th>k<th>n<tr><td>a<td rowspan=2>50<tr><td>b<tr><td>c<td>7</table>" },
      SUM,
      [57, 3],
      /counts once/,
    ],
    ["merged-year.xlsx", "SELECT sum(sales) FROM t WHERE year = 2024", [600], /may be totals/],
    [
      "y,m,n / 2024,Jan,5 / ,Feb,7 / ,Mar,1 / 2025,Jan,2 / ,Feb,9",
      "SELECT sum(n) FROM t WHERE y = 2024",
      [13],
      /filled the empty cells of "y"/,
    ],
    [
      "k,m,n / Fruit,, / a,1,5 / b,4,7 / Nuts,, / c,2,1",
      "SELECT sum(n), count(*) FROM t WHERE section = 'Fruit'",
      [12, 2],
      /2 headings into "section"/,
    ],
  ]));

Deno.test("values are as a reader sees them, or the cells that prevent it are named", () =>
  check([
    ["currency-code.xlsx", "SELECT max(cost) FROM t", [1200]],
    ["mixed-dates.xlsx", 'SELECT min("when"), max("when") FROM t', ["2020-05-22", "2022-03-04"]],
    ["line-break.xlsx", "SELECT address FROM t", ["1 High St\nLeeds", "C:\\new"]],
    ["k,n / a,#DIV/0! / b,9.5 / c,80", "SELECT max(n) FROM t", [80], /'#DIV\/0!'/],
    ["k,n / a,TBD / b,9.5 / c,80", "SELECT max(try_cast(n AS DOUBLE)) FROM t", [80], /'TBD'/],
    ["k,n / a,12 (est.) / b,9 / c,80", SUM, /Binder Error[^]*holds '12 \(est.\)' among/],
    ["k,n / a,1200* / b,-9 (p) / c,80 / d,(4)", SUM, [1267, 4], /without the marks in '1200\*'/],
    ["k,n / a,12(a) / b,12(b) / c,14", "SELECT count(DISTINCT n) FROM t", [3], /is text/],
    ["k,n / a,1001 / b,1001* / c,1002", "SELECT count(DISTINCT n) FROM t", [3], /is text/],
    ["k,n / a,10⁶ / b,9 / c,80", SUM, /Binder Error[^]*holds '10⁶' among/],
    ["k,n / a,$9 / b,€80", "SELECT max(n) FROM t", ["€80"], /is text.*'\$9', '€80'/],
    ["k,at / a,9:30 / b,10:15", 'SELECT max("at") FROM t', ["10:15:00"]],
    ["ip;n / 192.168.100.200;1 / 110.120.130.140;3", "SELECT max(ip) FROM t", ["192.168.100.200"]],
    ["k,v / a,3.1 / b,3.10", "SELECT count(DISTINCT v) FROM t", [2], /may be a version/],
    ["k,n / a,1 /  a ,5 / b,2", "SELECT count(DISTINCT k) FROM t", [2]],
    ["k,n / \u00e9 a,1 / e\u0301\u00a0a,5", "SELECT count(DISTINCT k) FROM t", [1]],
    ["n,rate / 200,7% / 100,5%", "SELECT sum(n * rate) FROM t", [1900], /"rate" is in percent/],
    ["n,rate / 200,7% / 100,5%", "SELECT sum(n) FROM t", [300]],
    ["d,n / 03/04/2026,1", "SELECT strptime(d, '%d/%m/%Y')::DATE FROM t", ["2026-04-03"]],
  ]));

Deno.test("quotes and uneven rows are read rightly, or the row is named", () =>
  check([
    ['k,n / "Dear all, / thanks, Ann",2 / "Hi / Bo",3', SUM, [5, 2]],
    ["k,id,n / 'a, b','x',1 / 'it''s','y',4\n", "SELECT k FROM t", ["a, b", "it's"]],
    [
      'k,note,n / Hat"Warm, and light",1 / Cap,"Cool",4',
      SUM,
      [5, 2],
      /quote opens inside .* row 2/,
    ],
    ['id,k,n / 1,"Rod 9\\" long",2 / 2,"Reel",3', "SELECT k FROM t", ['Rod 9" long', "Reel"]],
    [{ "t.tsv": 'id\tk\tn / 1\t"Heroes\t1 / 2\tPlain\t1 / 3\tSingle 12"\t1 / 4\tOther\t1' }, SUM, [
      4,
      4,
    ]],
    [
      'id,k,n / 1,"Heroes,1 / 2,Plain,1 / 3,Single 12",1 / 4,Other,1',
      SUM,
      [2, 2],
      /joined .* row 2/,
    ],
    [
      "id,k,city,note / 1,Acme,Leeds, / 2,Bolt, Inc,York, / 3,Core,Hull,late",
      "SELECT count(*) FROM t",
      [3],
      /wrong columns in row 3/,
    ],
    ['"id","note","ok" / "1","a:1;b:2;" / "2","a:1;b:2;"', "SELECT note FROM t LIMIT 1", [
      "a:1;b:2;",
    ], /header has 3/],
  ]));

Deno.test("each file of a glob has its own locale, and no value is lost between them", () =>
  check([
    [
      { "de.csv": "d;n / 25.03.2026;1.250,50", "us.csv": 'd,n / 04/25/2026,"2,510.000"' },
      "SELECT sum(n), min(d), max(d) FROM t",
      [3760.5, "2026-03-25", "2026-04-25"],
    ],
    [
      { "a.csv": "d,n / 13/04/2026,1", "b.csv": "d,n / 04/14/2026,1" },
      "SELECT d FROM t ORDER BY 1",
      ["2026-04-13", "2026-04-14"],
    ],
    [{ "a.csv": "d,n / 13/04/2026,1", "b.csv": "d,n / 05/06/2026,1" }, "SELECT max(d) FROM t", [
      "2026-06-05",
    ], /b.csv: .*day first/],
    [
      { "a.csv": "k,n / a,1", "b.csv": "k,amount / b,5" },
      SUM,
      [1, 2],
      /"n" is NULL for \S+b.csv.*"amount"/,
    ],
    [
      { "t.jsonl": '{"UserId":"a"} / {"userid":"b"}' },
      "SELECT userid FROM t",
      ["a", "b"],
      /'UserId' and 'userid'/,
    ],
  ]));

Deno.test("a large file gives what a small one would, whichever query comes first", () => {
  const part = (count, n = "2") => `k,at,n\n${linesOf(count, (k) => `name ${k % 9},x,${n}`)}`;
  const varied = (count) => linesOf(count, (k) => `name ${k % 9},${k % 7 + 1}`);
  const text = "x".repeat(1000);
  return check([
    [part(30_000).repeat(3), "SELECT count(*) FROM t", [90_000]],
    [`\ufeff${part(30_000)}`.repeat(3), "SELECT count(*) FROM t", [90_000]],
    [`\ufeff${part(30_000).replace("k", '"k"')}`.repeat(3), "SELECT count(*) FROM t", [90_000]],
    [
      `Report\n\n${part(60_000)}Summa,,120000\n\nSource: a ledger\n`,
      SUM,
      [120_000, 60_000],
      /total: at the foot[^]*footnote/,
    ],
    [`${part(60_000)}Total,,120000\n${part(9000)}Total,,18000\n`, "SELECT count(*) FROM t", [
      69_000,
    ], /2 totals: row 60,002/],
    [
      `k,n\n${varied(70_000)}Asia,280000\n${varied(7000)}Europe,28000\n`,
      SUM,
      [308_000, 77_000],
      /2 totals/,
    ],
    [`${part(60_000)}A total,x,4\n${part(9000)}`, SUM, [138_004, 69_001], /row 60,002 "A total/],
    [
      `k,at,n\n${linesOf(11_000, (k) => `${k % 5000 > 4998 ? "A total" : "a"},${text}${text},2`)}`,
      SUM,
      [22_000, 11_000],
      /rows like "A total.*too large to settle/,
    ],
    [
      `${part(60_000)}a,Subtotal,4\n${part(9000)}`,
      SUM,
      [138_004, 69_001],
      /row 60,002 "a . Subtotal/,
    ],
    [
      `k,n\n${linesOf(110_000, () => "a,1\nb,3\nTotal,4")}`,
      SUM,
      [880_000, 330_000],
      /too many may be totals.*row 4 "Total/,
    ],
    [`${part(60_000)} , , \n${part(9000)}`, "SELECT count(*) FROM t", [69_000]],
    [`${part(60_000)}---,---,---\n${part(9000)}`, "SELECT count(*) FROM t", [69_000]],
    [`${part(60_000)},,\n${part(9000)}`, "SELECT count(*) FROM t", [69_000]],
    [`${part(60_000, "")}a,x,95\nb,x,1200\n`, "SELECT max(n) FROM t", [1200]],
    [`${part(60_000)}a,x,TBD\n${part(9000)}`, SUM, [138_000, 69_001], /'TBD'/],
    [`${part(60_000, "01/02/2026")}a,x,25/02/2026\n`, "SELECT min(n) FROM t", ["2026-02-01"]],
    [`${part(60_000)}a,b,c,\n${part(9000)}`, "SELECT count(*) FROM t", [69_001], /row 60,002/],
    [
      { "t.jsonl": linesOf(34_000, () => `{"m":{"a":"${text}"}}`) + '{"m":{"late":"x"}}\n' },
      "SELECT count(to_json(m)->>'late') FROM t",
      [1],
    ],
  ]);
});
