import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { appendFileSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import {
  assertAnswer,
  assertBestEffort,
  assertMentions,
  assertRefused,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

const LOG = "line\n".repeat(1000);
/** Enough to put the input past the size that is hashed whole. */
const BALLAST = { "in/ballast.bin": Buffer.alloc(17e6) };
const STOP = { failure: "usage_limit" };

/** The code swallows any error, as a model's may. */
function countAfter(change, files = { "in/app.log": LOG }) {
  let dir;
  const count = repl(`try: lines = sum(1 for _ in open("/input/app.log"))
except OSError: lines = 0
FINAL(lines)`);
  let hasChanged = false;
  return fastRlm(["q", "--input-file", "in"], {
    files,
    prepare: (places) => void (dir = places.dir),
    model() {
      if (!hasChanged) change(join(dir, "in/app.log"));
      hasChanged = true;
      return count;
    },
  });
}

const CHANGES = {
  rotated: (path) => (renameSync(path, `${path}.1`), writeFileSync(path, "new\n".repeat(2000))),
  truncated: (path) => writeFileSync(path, "line\n".repeat(5)),
  rewritten: (path) => writeFileSync(path, "lines\nand\n".repeat(500)),
  deleted: rmSync,
};

for (const [how, change] of Object.entries(CHANGES)) {
  Deno.test(`an input that is ${how} during the run is missing, by name`, async () => {
    assertBestEffort(await countAfter(change), 0, /app\.log \(it has changed/);
  });
}

Deno.test("a log that grows during the run is read as it was selected, small or large", async () => {
  for (const files of [{ "in/app.log": LOG }, { "in/app.log": LOG.repeat(99), ...BALLAST }]) {
    const run = await countAfter((path) => appendFileSync(path, "more\n"), files);
    assertAnswer(run, files["in/app.log"].length / 5);
  }
});

Deno.test("a file that is replaced before it is converted is missing too", async () => {
  let dir;
  const run = await fastRlm(["q", "--input-file", "in"], {
    files: { "in/a.log.gz": gzipSync("old") },
    prepare: (places) => void (dir = places.dir),
    model() {
      writeFileSync(join(dir, "in/a.log.gz"), gzipSync("new"));
      return repl("FINAL(dict(context.texts()))");
    },
  });
  assertBestEffort(run, {}, /a\.log\.gz \(it has changed/);
});

Deno.test("a resume sees a grown log and a fuller folder as the run saw them", async () => {
  for (const ballast of [{}, BALLAST]) {
    const first = await fastRlm(["q", "--input-file", "in"], {
      files: { "in/app.log": LOG.repeat(99), ...ballast },
      model: [repl("seen = {name: len(text) for name, text in context.texts()}"), STOP],
    });
    const path = join(first.dir, "in/app.log");
    writeFileSync(path, LOG.toUpperCase().repeat(100));
    assertRefused(await fastRlm(["resume", first.logFile]), "changed", "app.log");

    writeFileSync(path, LOG.repeat(100));
    writeFileSync(join(first.dir, "in/answer.txt"), "where stdout went");
    const run = await fastRlm(["resume", first.logFile], { model: [repl("FINAL(seen)")] });
    assertAnswer(run, { "app.log": 495_000 });
  }
});

Deno.test("an edit that keeps a file's size and time, as unpacking can, is seen by a resume and by -c", async () => {
  const write = (dir, text) => {
    writeFileSync(join(dir, "app.log"), text.repeat(99));
    utimesSync(join(dir, "app.log"), 1e9, 1e9);
  };
  for (const files of [{ "in/a.txt": "a" }, BALLAST]) {
    const { dir, logFile } = await fastRlm(["q", "app.log", "in"], {
      files,
      prepare: ({ dir }) => write(dir, LOG),
      model: [repl("n = 1"), STOP],
    });
    write(dir, LOG.toUpperCase());
    assertRefused(await fastRlm(["resume", logFile]), "changed", "app.log");
    const next = await fastRlm(["-c", "Again"], { cwd: dir, model: repl("FINAL(1)") });
    assertMentions(next.stderr, "changed: app.log");
  }
});

Deno.test("a pipe is resumed and followed up on from its copy", async () => {
  const first = await fastRlm(["q", "--input-file", "pipe"], {
    prepare({ dir }) {
      execFileSync("mkfifo", [join(dir, "pipe")]);
      writeFile(join(dir, "pipe"), "12345");
    },
    model: [repl("n = len(context)"), STOP],
  });
  rmSync(join(first.dir, "pipe"));
  assertAnswer(await fastRlm(["resume", first.logFile], { model: repl("FINAL(n)") }), 5);
  const model = repl("FINAL(context + '6')");
  assertAnswer(await fastRlm(["-c", "Again"], { cwd: first.dir, model }), "123456");
});

Deno.test("when a session's input changes, the model and the user are told", async () => {
  const folder = Deno.makeTempDirSync();
  const ask = (text) =>
    fastRlm(["q", "--input-file", "app.log", "--session-dir", folder, "--json"], {
      files: { "app.log": text },
      model: repl("FINAL(1)"),
    });
  const told = (run) => [lastText(run.requests[0]), run.json.notes.join()];
  await ask("one");
  for (const text of told(await ask("one"))) assert.doesNotMatch(text, /changed/);
  for (const text of told(await ask("one more"))) assertMentions(text, /changed.*app\.log/);
  // The variables of the first two queries are still there, and still old.
  assertMentions(told(await ask("one more"))[0], /changed.*app\.log/);
});
