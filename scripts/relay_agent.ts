/**
 * An agent CLI whose model is whoever watches a folder: `relay_agent.ts FOLDER`. It leaves each
 * prompt there as NAME.prompt.md, and waits for NAME.reply.md. Tokens are estimated from bytes.
 * @module
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { estimateTokens } from "../lib/core/usage.ts";
import { writeAtomically } from "../lib/os/files.ts";

const POLL_MS = 200;

const [folder] = Deno.args;
if (!folder) throw new Error("Name the folder for the prompts: relay_agent.ts FOLDER");
const stem = join(folder, `${Date.now()}-${Deno.pid}`);
const prompt = await new Response(Deno.stdin.readable).text();
await writeAtomically(`${stem}.prompt.md`, prompt);

// A reply counts once it has stopped changing, so that half a file is never taken.
let [reply, earlier] = ["", ""];
while (!reply || reply !== earlier) {
  await sleep(POLL_MS);
  earlier = reply;
  if (existsSync(`${stem}.reply.md`)) reply = await Deno.readTextFile(`${stem}.reply.md`);
}
console.log(
  JSON.stringify({ reply, input: estimateTokens(prompt), output: estimateTokens(reply) }),
);
