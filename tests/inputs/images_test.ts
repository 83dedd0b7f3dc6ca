import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import photon from "@silvia-odwyer/photon-node";
import { samplePdf } from "../support/documents.ts";
import {
  assertAnswer,
  assertBestEffort,
  assertMentions,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";
import { runOn } from "./support.ts";

/** Its left half has the colour, and its right half is see-through. */
function pictureOf(width, height, colour) {
  const pixels = Array.from(
    { length: width * height },
    (_, n) => n % width < width / 2 ? [...colour, 255] : [0, 0, 0, 0],
  );
  return new photon.PhotonImage(new Uint8Array(pixels.flat()), width, height);
}

/** A model that says what it is shown: each image's size, and the colours of two opposite corners. */
function describe({ body }) {
  const seen = [...body.matchAll(/data:image\/\w+;base64,([^"]+)/g)].map(([, base64]) => {
    const image = photon.PhotonImage.new_from_base64(base64);
    const pixels = image.get_raw_pixels();
    const colours = [pixels.subarray(0, 3), pixels.subarray(-4, -1)]
      .map((colour) => colour.map((level) => Math.round(level / 255)).join(""));
    return `${image.get_width()}x${image.get_height()} ${colours.join(" ")}`;
  });
  return seen.join(", ");
}

Deno.test("pictures and pages reach the model upright, on white and no larger than it needs", async () => {
  // As a phone saves it: lying on its side, with a tag that says so.
  const jpeg = Buffer.from(pictureOf(64, 32, [255, 0, 0]).get_bytes_jpeg(95));
  const exif = Buffer.from(
    "ffe100224578696600004d4d002a00000008000101120003000000010006000000000000",
    "hex",
  );
  const files = {
    "in/wide.png": pictureOf(3136, 20, [0, 255, 0]).get_bytes(),
    "in/photo.jpg": Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]),
    "in/a.pdf": samplePdf(["Text", { drawn: "1 0 0 rg 0 700 99 99 re f" }]),
  };
  const code = `FINAL(await batch_llm_query(
    llm_ask("What?", images=[context["wide.png"], "photo.jpg"]),
    llm_ask("What?", images=[("a.pdf", 1)]),
    llm_ask("What?", images=("/input/a.pdf", 2))))`;
  const run = await runOn(["in"], code, { files, ask: describe });
  assertAnswer(run, ["1568x10 010 111, 32x64 100 000", "1212x1568 111 111", "1212x1568 100 111"]);
  assertMentions(run.requests[0].system, "images=");
  assert.doesNotMatch(JSON.stringify(run.log), /iVBOR/);
});

Deno.test("a scan is a gap until every page that has no text has been looked at", async () => {
  const files = { "a.pdf": samplePdf(["", "Text", ""]) };
  const look = (pages) =>
    `FINAL([await llm_ask("Read", images=[("a.pdf", n)]) for n in ${pages}] and search("^Text").total)`;
  const some = await runOn(["a.pdf"], look("[1, 2]"), { files, ask: () => "Words" });
  assertBestEffort(some, 1, "no text layer on 2 of 3 pages (1, 3)");
  assertMentions(some.look, "no text layer on 2 of 3 pages (1, 3)");
  assertAnswer(await runOn(["a.pdf"], look("[1, 3]"), { files, ask: () => "Words" }), 1);
});

Deno.test("a resume gives each image its own recorded reply", async () => {
  const files = {
    "in/a.png": pictureOf(2, 2, [255, 0, 0]).get_bytes(),
    "in/b.png": pictureOf(2, 2, [0, 0, 255]).get_bytes(),
  };
  const model = repl('FINAL([await llm_ask("What?", images=[name]) for name in context])');
  const stopped = await fastRlm(["q", "--input-file", "in", "--max-global-calls", "2"], {
    files,
    model,
    ask: describe,
  });
  const resumed = await fastRlm(["resume", stopped.logFile, "--max-global-calls", "9"], {
    model,
    ask: describe,
  });
  assertAnswer(resumed, ["2x2 100 111", "2x2 001 111"]);
  assert.equal(resumed.requests.filter(describe).length, 1);
});

Deno.test("what cannot be shown is the code's mistake, and costs no call", async () => {
  const files = { "in/a.pdf": samplePdf(["A"]), "in/b.png": "no picture" };
  const code =
    `print(await batch_llm_query(*[llm_ask("What?", images=[image]) for image in ["a.pdf", ("a.pdf", 2), "b.png", "c.png"]]))\nraise ValueError`;
  const run = await runOn(["in"], "", { files, model: [repl(code), repl("FINAL(1)")] });
  assertAnswer(run, 1);
  assertMentions(
    lastText(run.requests[1]),
    "give (name, page)",
    "only 1 page",
    "not a PNG",
    "no such input",
  );
});

Deno.test("a back end that takes no images is not offered them", async () => {
  const run = await runOn(["a.pdf"], "", {
    files: { "a.pdf": samplePdf(["A"]) },
    config: {
      sub_agent: "cli:plain",
      cli_agents: { plain: { command: "cat", extract: { kind: "text" } } },
    },
    model: [repl('await llm_ask("What?", images=[("a.pdf", 1)])'), repl("FINAL(1)")],
  });
  assertAnswer(run, 1);
  assert.doesNotMatch(run.requests[0].system, /images=/);
  assertMentions(lastText(run.requests[1]), "cannot be shown images");
});
