import assert from "node:assert/strict";
import { ANSWER, mine, print, runFake } from "../models/fake_cli.ts";
import { samplePdf } from "../support/documents.ts";
import { assertExit, assertMentions, assertRefused, fastRlm, repl } from "../support/mod.ts";

const WAV = "RIFF\x24\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0";

Deno.test("an address is refused with the way to bring its data, and its password is not shown", async () => {
  const ways = {
    "https://a.test/b?key=hunter2": "curl",
    "postgres://me:hunter2@a.test/b": "psql",
    "s3://bucket/*.csv": "own tool",
  };
  for (const [address, way] of Object.entries(ways)) {
    const run = await fastRlm(["Sum up", address]);
    assertRefused(run, way);
    assert.doesNotMatch(run.stderr, /hunter2/);
  }
});

Deno.test("nothing is spent on recordings alone, or on a scan that the agent cannot see", async () => {
  assertRefused(await fastRlm(["Sum up", "a.wav"], { files: { "a.wav": WAV } }), "transcript");
  const files = {
    "scan.pdf": samplePdf([{ drawn: "0 0 9 9 re f ".repeat(99) }]),
    "text.pdf": samplePdf(["Words"]),
  };
  const blind = (...args) => runFake({ ...mine(print(ANSWER)), files, args });
  const run = await blind("scan.pdf");
  assertRefused(run, "scan.pdf", "ocrmypdf", "--sub-agent");
  assert.equal(run.calls, 0);
  assertExit(await blind("text.pdf"), 0);
});

Deno.test("a run that lacks only an unreadable file is not told to resume", async () => {
  const files = { "a.wav": WAV, "b.txt": "b" };
  const run = await fastRlm(["Sum up", "."], { files, model: repl("FINAL(len(search('b')))") });
  assertExit(run, 3);
  assertMentions(run.stderr, "ask again without those files");
  assert.doesNotMatch(run.stderr, /resume/);
});
