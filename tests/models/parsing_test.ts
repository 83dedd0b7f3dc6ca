import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { ModelError } from "../../lib/core/model.ts";
import { setUp } from "../../lib/models/cli/launch.ts";
import { findPreset, PRESETS } from "../../lib/models/cli/registry.ts";
import { fill } from "../../lib/models/cli/template.ts";
import { Turn } from "../../lib/models/cli/turn.ts";
import { byLine } from "../../lib/os/lines.ts";

const SEEDED = { seed: 7, numRuns: 200 };
const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("{{x}}", "$&", '"\n\u2028\x7f'),
);
const chatter = fc.string().map((text) => `note: ${text}`);

function read(preset, pieces) {
  const turn = new Turn({ preset, label: "cli:x", values: {}, secrets: [], nativeTools: "error" });
  const feed = byLine((line) => turn.readStdout(line));
  for (const piece of [...pieces, "\n"]) feed(piece);
  return turn.finish({ code: 0, signal: null, stderr: "" });
}

const lines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`);

Deno.test("a streamed reply is the same however it is cut up, and whatever is printed between", async () => {
  const preset = {
    command: "x",
    extract: { kind: "jsonl", match: { t: 1 }, path: "s", join: true },
  };
  const parts = fc.array(fc.tuple(anyText, chatter), { minLength: 1 });
  await fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 50 }), (parts, size) => {
      const output = parts.map(([s, noise]) => `${JSON.stringify({ t: 1, s })}\r\n${noise}\n`).join(
        "",
      );
      const pieces = output.match(new RegExp(`[^]{1,${size}}`, "g"));
      assert.equal(read(preset, pieces).text, parts.map(([s]) => s).join(""));
    }),
    SEEDED,
  );
});

Deno.test("one JSON object is found whether it is compact or indented, among other lines", async () => {
  const preset = { command: "x", extract: { kind: "json", path: "a.text" } };
  await fc.assert(
    fc.property(anyText, chatter, chatter, fc.nat(4), (text, before, after, indent) => {
      const object = JSON.stringify({ a: { text }, list: [{}, []] }, null, indent);
      assert.equal(read(preset, [`${before}\n${object}\n${after}`]).text, text);
    }),
    SEEDED,
  );
});

Deno.test("output that is no reply is a ModelError under every preset, never a crash", async () => {
  const keys = fc.constantFrom("type", "error", "item", "part", "message", "is_error", "stats");
  const event = fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 })).map(JSON.stringify);
  const presets = [...PRESETS.keys()].map((name) => findPreset(name, {}));
  const output = fc.array(fc.oneof(event, fc.json(), anyText));
  await fc.assert(
    fc.property(fc.constantFrom(...presets), output, (preset, output) => {
      assert.throws(() => read(preset, [output.join("\n")]), ModelError);
    }),
    SEEDED,
  );
});

Deno.test("opencode's reply is its last step, and its usage that of every step", () => {
  const tokens = { input: 60, output: 15, reasoning: 5, cache: { read: 40, write: 0 } };
  const step = (text, reason) => [
    { type: "step_start" },
    { type: "text", part: { text } },
    { type: "step_finish", part: { reason, tokens, cost: 0 } },
  ];
  const output = lines(...step("let me look", "tool-calls"), ...step("the reply", "stop"));
  const { text, usage } = read(findPreset("opencode", {}), output);
  assert.equal(text, "the reply");
  assert.deepEqual(usage, {
    prompt_tokens: 200,
    completion_tokens: 40,
    total_tokens: 240,
    cached_tokens: 80,
    reasoning_tokens: 10,
    cost: null,
  });
});

Deno.test("with iterations, the prompt is counted as the largest inner call", () => {
  const usage = { input: "u.in", iterations: { path: "u.calls", input: ["in", "cached"] } };
  const preset = { command: "x", extract: { kind: "json", path: "r" }, usage };
  const output = lines({ r: "", u: { in: 99, calls: [{ in: 5, cached: 9 }, { in: 12 }] } });
  assert.equal(read(preset, output).usage.prompt_tokens, 14);
});

Deno.test("a value in a template stays text", async () => {
  await fc.assert(
    fc.property(anyText.filter(Boolean), (text) => {
      const filled = fill({ a: "{{v}}", b: ["<{{v}}>"], c: "{{none}}" }, {
        v: text,
        x: 1,
        none: null,
      });
      assert.deepEqual(filled, { a: text, b: [`<${text}>`] });
    }),
    SEEDED,
  );
});

Deno.test("any text comes back unchanged from a TOML file that a preset writes", async () => {
  const table = Object.fromEntries(await fc.sample(fc.tuple(anyText, fc.array(anyText)), SEEDED));
  const preset = { config_files: { "a.toml": { table: "{{table}}" } } };
  const dir = Deno.makeTempDirSync();
  const { cwd } = await setUp({ preset, programs: ["x"], values: { table } }, dir);
  assert.deepEqual({ ...parseToml(Deno.readTextFileSync(`${cwd}/a.toml`)).table }, table);
  Deno.removeSync(dir, { recursive: true });
});
