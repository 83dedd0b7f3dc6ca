import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  repl,
} from "../support/mod.ts";

Deno.test("a command line that would run, but not as it was meant, is refused", async () => {
  const files = { "a.log": "a", "b.log": "b" };
  for (
    const [args, fact] of [
      [["--input-file", "a.log", "b.log"], "query first"],
      [["a.log"], "query first"],
      [["a.log", "What failed?"], "query first"],
      [["What failed?", "a.lgo"], "a.lgo"],
      [["provider"], "fast-rlm providers"],
      [["logs", "a.log"], "fast-rlm log\n"],
      [["stats", "-f", "a.log"], "fast-rlm -- stats"],
      [["version"], "--version"],
      [["stats"], "log --stats"],
      [["hlep"], "fast-rlm help"],
      [["What does this repo do?"], "such as ."],
      [["-c", "And then?"], "no run in"],
      [["resume"], "no unfinished run"],
      [["what", "is", "it"], "in quotes"],
      [["--json", "resume", "a.log"], "after the command"],
      [["q", "--output-schema", '{"name": "string"}'], "accept anything"],
    ]
  ) assertRefused(await fastRlm(args, { files }), fact);
});

Deno.test("help costs nothing, and providers outlives a broken config file", async () => {
  assertMentions((await fastRlm(["help"], { model: [] })).stdout, "Examples:");
  const run = await fastRlm(["providers"], { config: { max_dept: 1 }, env: { PATH: "/none" } });
  assertExit(run, 0);
  assertMentions(run.stderr, "max_depth");
});

Deno.test("a query that starts with a dash, ~ and older schemas all work", async () => {
  const schema = '{"$schema": "http://json-schema.org/draft-04/schema#", "type": "string"}';
  const run = await fastRlm([
    "- list them",
    "--max-global-calls=7",
    "--instruction",
    "- a b",
    "--output-schema",
    schema,
  ], {
    config: { log_dir: "~/my-logs" },
    model: repl("FINAL(context)"),
  });
  assertAnswer(run, "- list them");
  assertMentions(run.stderr, "7 calls");
  assert.ok(existsSync(join(run.home, "my-logs")));
});
