import assert from "node:assert/strict";
import { join } from "node:path";
import { seededRandom } from "../../lib/samples/random.ts";
import { GENERATORS } from "../../scripts/eval/generate.ts";
import { isRight } from "../../scripts/eval/task.ts";
import { assertMentions, repl, writeFiles } from "../support/mod.ts";

Deno.test("answers are judged strictly", () => {
  for (
    const [question, right, wrong] of [
      [{ answer: 200, tolerance: 0.02 }, "About 204", 205],
      [{ answer: 200 }, 200, "200 or 300"],
      [{ answer: "555-12" }, "Ring 555-12.", "555-123"],
      [{ answer: [["a", "b"], ["c", "d"]] }, [["d", "c"], ["a", "b"]], [["a", "c"], ["b", "d"]]],
      [{ answer: null }, "It is not in the notes.", "123456"],
    ]
  ) assert.deepEqual([isRight(right, question), isRight(wrong, question)], [true, false]);
});

Deno.test("a seed fixes a task, and the absent answer really is absent", () => {
  const [first, again, other] = [1, 1, 2].map((seed) => GENERATORS.count(seededRandom(seed)));
  assert.deepEqual(first, again);
  assert.notDeepEqual(first.files, other.files);
  const { query, files } = GENERATORS.absent(seededRandom(1));
  const notes = files["notes.txt"].match(new RegExp(`${query.match(/(\w+) depot/)[0]}.*`, "g"));
  assert.ok(notes.length > 0 && !/\d/.test(notes.join()));
});

Deno.test("a person can be the model through the relay, on tasks of their own", async () => {
  const cwd = Deno.makeTempDirSync();
  const tasks = [5, 6].map((answer) =>
    JSON.stringify({ query: "Length?", context: "12345", answer })
  );
  writeFiles(cwd, { "tasks.jsonl": tasks.join("\n"), "relay/.keep": "" });
  using watcher = Deno.watchFs(join(cwd, "relay"));
  (async () => {
    for await (const { paths } of watcher) {
      for (const path of paths.filter((path) => path.endsWith(".prompt.md"))) {
        Deno.writeTextFileSync(path.replace(".prompt.", ".reply."), repl("FINAL(len(context))"));
      }
    }
  })();
  const script = join(import.meta.dirname, "../../scripts/eval.ts");
  const args = ["run", "-A", script, "--tasks", "tasks.jsonl", "--relay", "relay"];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, cwd }).output();
  assertMentions(new TextDecoder().decode(stdout), "1 of 2 right", "per input token");
});
