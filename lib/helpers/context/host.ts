/**
 * What Python asks of the catalogue as it loads `context`, and what it tells it.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { countOf, excerpt, formatCount } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { typeOf } from "../../files/formats.ts";
import type { HelperSetup } from "../setup.ts";

const MAX_FACT_LENGTH = 300;
const file = z.int().nonnegative();

export default function operations({ catalog }: HelperSetup): Operations {
  return {
    open: defineOperation({
      schema: z.object({ file }),
      async run({ file }, scope) {
        const opened = await catalog.open(file);
        catalog.account([opened], scope, "none");
        if (opened.problem) catalog.noteUnused(file);
        const { end: size, problem = null, lacks } = opened;
        return JSON.stringify({ path: pathOf(opened), size, problem, isGap: lacks.length > 0 });
      },
    }),
    /** Converting has a request of its own, so that it does not count as a block's time. */
    prepare: defineOperation({
      schema: z.object({ files: z.array(file) }),
      run: ({ files }) => Promise.all(files.map((file) => catalog.open(file))).then(() => "null"),
    }),
    /** Starts each question. For a lone document, it gives what the first look says of its layout. */
    look: defineOperation({
      schema: z.object({ document: file.nullable() }),
      async run({ document }, scope) {
        catalog.accountForSelection(scope);
        catalog.convertAhead();
        if (document === null) return '""';
        const opened = await catalog.open(document);
        catalog.account([opened], scope, "none");
        return JSON.stringify(layoutOf(opened));
      },
    }),
    report: defineOperation({
      schema: z.object({ file, fact: z.string(), isGap: z.boolean() }),
      async run({ file, fact, isGap }, scope) {
        if (isGap) await catalog.noteUnloaded(file, fact, scope);
        else catalog.tell(file, ` ${excerpt(fact, MAX_FACT_LENGTH)}`);
        return "null";
      },
    }),
    reads: defineOperation({
      schema: z.object({ changed: z.array(file), used: z.array(file), whole: z.array(file) }),
      run({ changed, used, whole }, scope) {
        catalog.noteChanged(changed, scope);
        catalog.noteUsed(used);
        catalog.noteReadWhole(whole, scope);
        return Promise.resolve("null");
      },
    }),
    yaml: defineOperation({
      schema: z.object({ yaml: z.string() }),
      run: ({ yaml }) =>
        catalog.converter.run("yamlToJson", { name: "YAML", path: "", size: 0, yaml }),
    }),
  };
}

/**
 * The file's path in the sandbox. A conversion is found by its number: the rest of its name is for
 * the model.
 */
function pathOf({ file, name, format, isConverted }: OpenFile): string {
  if (!isConverted) return `/input/${name}`;
  const base = name.slice(name.lastIndexOf("/") + 1);
  const plain = typeOf(name).compression ? base.replace(/\.\w+$/, "") : base;
  return `/converted/${file}-${plain}${format.readers ? ".txt" : ""}`;
}

function layoutOf({ pages }: OpenFile): string {
  const kind = pages[0]?.kind;
  if (!kind) return " A line is a paragraph, or a table's row with tabs between cells.";
  const count = countOf(pages.length, kind.toLowerCase());
  if (kind === "Sheet") {
    const sheets = excerpt(pages.map(({ name, note }) => `${name} (${note})`).join(", "), 200);
    return " After each `--- Sheet NAME (N rows) ---` line, line n is row n, with tabs between " +
      `cells. ${count}: ${sheets}.`;
  }
  const flawed = pages.filter(({ flaw }) => flaw).length;
  const lacking = flawed > 0 ? ` ${formatCount(flawed)} of them: little or no text.` : "";
  return ` It has ${count}, each after a line like \`--- ${kind} 1 ---\`.${lacking}`;
}
