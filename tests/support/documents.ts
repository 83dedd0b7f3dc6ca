/**
 * Writes small but valid PDF, XLSX and DOCX files of any length, for tests and benchmarks.
 * @module
 */

import { strToU8, zipSync } from "fflate";

const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const OFFICE_TYPE = "application/vnd.openxmlformats-officedocument";

/**
 * Each page's text is ASCII, and a tab in it leaves a wide gap. An empty one gives a scan,
 * and `drawn` is a page's content as it is to be written. `font` and `page` are PDF source, for the font's dictionary and each page's.
 * `form` is the content of a drawing, which is `/X` on a page, and is object 4.
 */
export function samplePdf(
  pages: (string | { drawn: string })[],
  { font = "/Subtype /Type1 /BaseFont /Helvetica", page = "", form = "" } = {},
): Uint8Array {
  const kids = pages.map((_, index) => `${5 + 2 * index} 0 R`).join(" ");
  const resources = "/Resources << /Font << /F 3 0 R >> /XObject << /X 4 0 R >> >>";
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${kids}] /MediaBox [0 0 612 792] >>`,
    `<< /Type /Font ${font} >>`,
    `<< /Subtype /Form /BBox [0 0 612 792] ${resources} /Length ${form.length} >>\nstream\n${form}\nendstream`,
    ...pages.flatMap((text, index) => {
      const stream = typeof text === "string" ? pageContent(text) : text.drawn;
      return [
        `<< /Type /Page /Parent 2 0 R /Contents ${6 + 2 * index} 0 R ${resources} ${page} >>`,
        `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, number) => {
    index += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${number + 1} 0 obj\n${object}\nendobj\n`;
  });
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\n`;
  return strToU8(`${body}${index}${trailer}startxref\n${body.length}\n%%EOF\n`);
}

function pageContent(text: string): string {
  if (!text) return "612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI";
  const lines = text.split("\n").map((line) =>
    `T* [(${line.replace(/[()\\]/g, "\\$&").replaceAll("\t", ") -5000 (")})] TJ`
  );
  return `BT /F 10 Tf 12 TL 50 760 Td ${lines.join(" ")} ET`;
}

/** `xml` is a cell as it is to be written. */
export type SampleCell = string | number | Date | null | { xml: string };

/** `formats` are the number formats of styles 2 and up. Style 1 is a date. */
export function sampleWorkbook(
  sheets: Record<string, SampleCell[][]>,
  formats: string[] = [],
): Uint8Array {
  const strings = new Map<string, number>();
  function cell(value: SampleCell): string {
    if (value === null) return "<c/>";
    if (typeof value === "number") return `<c><v>${value}</v></c>`;
    if (value instanceof Date) {
      return `<c s="1"><v>${value.getTime() / 86_400_000 + 25_569}</v></c>`;
    }
    if (typeof value === "object") return value.xml;
    return `<c t="s"><v>${strings.getOrInsert(value, strings.size)}</v></c>`;
  }
  const part = (type: string, root: string, body: string): Part => ({
    type,
    contentType: `spreadsheetml.${type}`,
    xml:
      `<${root} xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${RELATIONS}">${body}</${root}>`,
  });
  const worksheets = Object.values(sheets).map((rows) => {
    const body = rows.map((row, n) => `<row r="${n + 1}">${row.map(cell).join("")}</row>`);
    return part("worksheet", "worksheet", `<sheetData>${body.join("")}</sheetData>`);
  });
  const names = Object.keys(sheets)
    .map((name, n) => `<sheet name="${escape(name)}" sheetId="${n + 1}" r:id="id${n}"/>`);
  const codes = formats.map((code, n) =>
    `<numFmt numFmtId="${164 + n}" formatCode="${escape(code)}"/>`
  );
  const styles = [0, 14, ...formats.map((_, n) => 164 + n)].map((id) => `<xf numFmtId="${id}"/>`);
  return officeFile(
    "xl/workbook.xml",
    part("sheet.main", "workbook", `<sheets>${names.join("")}</sheets>`),
    [
      ...worksheets,
      part(
        "sharedStrings",
        "sst",
        [...strings.keys()].map((text) => `<si><t>${escape(text)}</t></si>`).join(""),
      ),
      part(
        "styles",
        "styleSheet",
        `<numFmts>${codes.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs>`,
      ),
    ],
  );
}

/** A paragraph, a table's rows, or WordprocessingML as it is to be written. */
export type SampleBlock = string | string[][] | { xml: string };

/** `parts` holds the XML inside further parts, such as `numbering` or `footnotes`. */
export function sampleDocx(blocks: SampleBlock[], parts: Record<string, string> = {}): Uint8Array {
  function write(block: SampleBlock): string {
    if (typeof block === "string") return `<w:p><w:r><w:t>${escape(block)}</w:t></w:r></w:p>`;
    if (!Array.isArray(block)) return block.xml;
    const rows = block.map((row) => row.map((cell) => `<w:tc>${write(cell)}</w:tc>`).join(""));
    return `<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`;
  }
  const part = (root: string, body: string, type = root): Part => ({
    type,
    contentType: `wordprocessingml.${type}`,
    xml: `<w:${root} xmlns:w="${SCHEMAS}/wordprocessingml/2006/main">${body}</w:${root}>`,
  });
  const main = part("document", `<w:body>${blocks.map(write).join("")}</w:body>`, "document.main");
  return officeFile("word/document.xml", main, Object.entries(parts).map((each) => part(...each)));
}

interface Part {
  type: string;
  contentType: string;
  xml: string;
}

function officeFile(mainPath: string, main: Part, others: Part[]): Uint8Array {
  const [folder, mainName] = mainPath.split("/");
  const relations = (targets: string[][]): string => {
    const each = targets.map(([type, target], n) =>
      `<Relationship Id="id${n}" Type="${RELATIONS}/${type}" Target="${target}"/>`
    );
    return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${
      each.join("")
    }</Relationships>`;
  };
  const parts = new Map([[mainPath, main]]);
  others.forEach((part, n) => parts.set(`${folder}/part${n}.xml`, part));
  const types = [...parts].map(([path, { contentType }]) =>
    `<Override PartName="/${path}" ContentType="${OFFICE_TYPE}.${contentType}+xml"/>`
  );
  const files = [
    [
      "[Content_Types].xml",
      `<Types xmlns="${SCHEMAS}/package/2006/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      ${types.join("")}</Types>`,
    ],
    ["_rels/.rels", relations([["officeDocument", mainPath]])],
    [
      `${folder}/_rels/${mainName}.rels`,
      relations(others.map(({ type }, n) => [type, `part${n}.xml`])),
    ],
    ...[...parts].map(([path, { xml }]) => [path, xml]),
  ];
  return zipSync(Object.fromEntries(files.map(([path, xml]) => [path, strToU8(xml!)])));
}

function escape(text: string): string {
  return text.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
