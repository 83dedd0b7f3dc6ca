import assert from "node:assert/strict";
import { assertMentions } from "../support/mod.ts";
import { runOn } from "./support.ts";

const many = (count, nameOf, text = "text") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`in/${nameOf(n)}`, text]));
const word = (n) => (n * 7919 + 1e6).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);

Deno.test("the first look collapses like files, and shows how each kind starts", async () => {
  const files = {
    ...many(120, (n) => `logs/${2020 + n % 5}/day-${100 + n}.log`, "12:00 GET /\nmore"),
    "in/README": "\n# Notes\nmore",
  };
  const { look } = await runOn(["in", "-"], "FINAL(1)", { files, stdin: "diff --git a b\n" });
  assertMentions(
    look,
    "<data>\nstdin 15 B, starts 'diff --git a b'\n",
    "README 13 B, starts '# Notes'",
    "logs/2020/day-100.log … logs/2024/day-219.log (120 files) 1.92 kB, starts '12:00 GET /'",
  );
});

Deno.test("a folder with too many names to list still shows each of its folders", async () => {
  const files = many(900, (n) => `src/${["api", "db", "ui"][n % 3]}/${word(n)}.ts`);
  const { look } = await runOn(["in"], "FINAL(1)", { files });
  for (const folder of ["api", "db", "ui"]) assertMentions(look, `in src/${folder}/: 300 files`);
  assert.ok(look.length < 2400);
});
