import assert from "node:assert/strict";
import { samplePdf } from "../support/documents.ts";
import { assertAnswer, offlineTest, repl } from "../support/mod.ts";
import { assertSealed, runOn } from "./harness.ts";

for (const name of ["claude-code", "codex"]) {
  offlineTest(`a scanned page reaches the model through ${name}`, async () => {
    const run = await runOn(name, ["--input-file", "scan.pdf"], {
      files: { "scan.pdf": samplePdf([""]) },
      model: repl('context["scan.pdf"]\nFINAL(await llm_ask("Read it", images=[("scan.pdf", 1)]))'),
      ask: ({ body }) => `${body.match(/image\/png/g)?.length} image`,
    });
    assertAnswer(run, "1 image");
    assert.match(run.requests[0].system, /images=/);
    assertSealed(run);
  });
}
