// These agents end a reply that was cut at the output limit as they end a whole one.
import { assertBestEffort, offlineTest, repl } from "../support/mod.ts";
import { runOn } from "./harness.ts";

const WAYS = [
  ["gemini", {}, 65_532],
  ["gemini", { suffix: "&warm=false" }, 65_532],
  ["opencode", { scheme: "acp" }, 32_000],
];
const MODEL = [repl("whole = await llm_ask('a')\nawait llm_ask('b')"), repl("FINAL(whole)")];

for (const [name, way, limit] of WAYS) {
  offlineTest(`${name} ${Object.values(way)}: a reply's length shows that it was cut`, async () => {
    const ask = [
      { text: "whole", usage: { output: limit - 1000 } },
      { text: "half", usage: { output: limit, reasoning: 5000 }, truncated: true },
    ];
    const run = await runOn(name, ["--max-money-spent=20"], { ...way, model: MODEL, ask });
    assertBestEffort(run, "whole", "1 sub-call got no reply: The reply was cut off");
  });
}
