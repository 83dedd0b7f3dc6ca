import assert from "node:assert/strict";
import { settingsSchema } from "../../lib/config/settings.ts";
import { readLedger } from "../../lib/core/calls/ledger.ts";
import { Workspace } from "../../lib/run/workspace.ts";
import { assertMentions, repl } from "../support/mod.ts";

const ignore = () => {};

async function openWorkspace() {
  const args = ["-c", `printf '%s' '${repl("FINAL(context)")}'`];
  const cli_agents = { mine: { command: "sh", args, extract: { kind: "text" } } };
  const settings = settingsSchema.parse({ primary_agent: "cli:mine", cli_agents });
  return await Workspace.open({ paths: [], cwd: Deno.cwd(), settings }, {
    notify: ignore,
    signal: new AbortController().signal,
  });
}

function ask(workspace, json) {
  const job = { place: { run_id: json, depth: 0 }, task: "q" };
  const input = { kind: "value", json };
  return workspace.solve(job, {
    input,
    ledger: readLedger([]),
    aborter: new AbortController(),
    observe: ignore,
    notify: ignore,
  });
}

Deno.test("a workspace answers one question after another", async () => {
  await using workspace = await openWorkspace();
  for (const json of ["1", "2"]) assert.equal((await ask(workspace, json)).answer, json);
});

Deno.test("the model worker can start no program that its plan does not list", async () => {
  await using workspace = await openWorkspace();
  workspace.plan.programs = ["/bin/echo"];
  assertMentions((await ask(workspace, "1")).error, "Requires run access");
});
