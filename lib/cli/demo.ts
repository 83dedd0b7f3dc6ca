/**
 * A whole run with no login. Only the replies are recorded, from a model reached through
 * scripts/relay_agent.ts.
 * @module
 */

import { join } from "node:path";
import { settingsSchema } from "../config/settings.ts";
import recording from "../samples/demo_recording.json" with { type: "json" };
import { requestLog } from "../samples/request_log.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { say } from "../views/terminal.ts";
import { commandLine } from "./command_line.ts";
import { queryCommand } from "./query.ts";

export async function demoCommand(pool: SandboxPool): Promise<number> {
  const { query, replies } = recording;
  // The data outlives the run, so that the command printed below works.
  const folder = await Deno.makeTempDir({ prefix: "demo-fast-rlm-" });
  const inputFile = join(folder, "app.log");
  const { text } = requestLog();
  await Deno.writeTextFile(inputFile, text);

  say("Demo: the model's replies are recorded. Their Python really runs and computes the answer.");
  say(`Input: ${inputFile}, ${(text.length / 1e6).toFixed(1)} MB of generated log`);
  say(`Query: ${query}\n`);
  // A result from the cache would leave a recorded reply unused, and the next call would get it.
  const settings = settingsSchema.parse({ verbosity: "full", follow_ups: false, cache: false });
  const exitCode = await queryCommand({
    query,
    paths: [inputFile],
    cwd: folder,
    pool,
    settings,
    agent: { kind: "recorded", label: "recorded replies", programs: [], replies },
  });
  say("\nThis run as a page, with its chart and its source:");
  say(
    `  ${
      commandLine(["log", join(folder, settings.log_dir), "--html", join(folder, "report.html")])
    }`,
  );
  say("The same run on a real agent:");
  const agent = "cli:claude-code?model=sonnet";
  say(`  ${commandLine([query, inputFile, "-m", agent])}`);
  return exitCode;
}
