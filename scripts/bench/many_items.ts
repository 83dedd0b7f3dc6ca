/**
 * The same work over very many rows or documents: grouping, labelling, extracting and saving.
 * @module
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { formatCount } from "../../lib/core/text.ts";
import type { Respond } from "../../lib/loopback/exchange.ts";
import { seededRandom } from "../../lib/samples/random.ts";
import { isRoot } from "./model.ts";
import type { Workload } from "./workloads.ts";

const TOPICS = 8;

/** Distinct lines of ten words, two of which give the line's topic away. */
function writeMessages(path: string, count: number): number {
  const random = seededRandom(1);
  const word = (prefix: string, among: number): string =>
    prefix + random.int(0, among).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit]!);
  const lines = Array.from({ length: count }, (_, n) => {
    const words = Array.from({ length: 8 }, () => word("so", random.int(1, 20_000)));
    const topic = `t${"abcdefgh"[n % TOPICS]}`;
    return `${word(topic, 300)} ${words.join(" ")} ${word(topic, 300)}\n`;
  });
  writeFileSync(path, lines.join(""));
  return count;
}

function onMessages(title: string, count: number, code: string): Workload {
  return {
    title,
    inputName: "messages.txt",
    prepare: (path) => writeMessages(path, count),
    script: { root: () => [`rows = context.splitlines()\n${code}`] },
  };
}

function withSubCalls(
  workload: Workload,
  reply: (prompt: string) => string | Promise<string>,
): Workload {
  const around = (root: Respond): Respond => (request, signal) =>
    isRoot(request) ? root(request, signal) : reply(request.messages.at(-1)!.text);
  return { ...workload, script: { ...workload.script, around } };
}

export function groupFreeText(count: number): Workload {
  const code = "value = sum(group.count for group in patterns(rows))";
  return onMessages(`\`patterns\` on ${formatCount(count)} lines of free text`, count, code);
}

export function saveRows(count: number, kind: string): Workload {
  const code =
    `table = [{"id": n, "text": row, "topic": row[:2], "score": n / 4} for n, row in enumerate(rows)]
save_table("rows.${kind}", table)
value = len(table)`;
  return onMessages(`Make ${formatCount(count)} rows, and save them as .${kind}`, count, code);
}

export function classify(count: number): Workload {
  const code = `labels = await llm_map(rows, "Topic?", {"enum": list("abcdefgh")}, agreement=0.95)
right = sum(label == row[1] for label, row in zip(labels, rows))
value = len(rows) if right >= 0.95 * len(rows) else 0`;
  return withSubCalls(
    onMessages(`Label ${formatCount(count)} distinct rows at \`agreement=0.95\``, count, code),
    (prompt) => prompt.match(/^\d{3}\|t./gm)!.join("\n").replaceAll("|t", "|"),
  );
}

export function extractFrom(count: number, latencyMs: number): Workload {
  const code = `rows = await llm_extract(context, {"years": ("The term in years", int)})
value = sum(row["years"] for row in rows if row.cells["years"].state == "found")`;
  const filler = "The supplier delivers the goods as the parties have agreed.\n".repeat(150);
  return withSubCalls({
    title: `\`llm_extract\` on ${formatCount(count)} documents`,
    inputName: "contracts",
    prepare(path) {
      mkdirSync(path);
      for (let n = 1; n <= count; n++) {
        writeFileSync(join(path, `${n}.txt`), `${filler}The term is ${n} years.\n`);
      }
      return count * (count + 1) / 2;
    },
    script: { root: () => [code] },
  }, async (prompt) => {
    await sleep(latencyMs);
    const [quote, years] = prompt.match(/term is (\d+) years/)!;
    return JSON.stringify({ years: { value: Number(years), quote } });
  });
}
