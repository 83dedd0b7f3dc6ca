/**
 * `fast-rlm chat`: one question after another, on one warm workspace. Each is a run of its own,
 * with its own log and budget, and a follow-up to the one before.
 * @module
 */

import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { UsageError } from "../core/errors.ts";
import { countOf, formatDollars } from "../core/text.ts";
import { writeAtomically } from "../os/files.ts";
import { WarmWorkspace } from "../run/warm_workspace.ts";
import { chatHistoryFile } from "../state/kept.ts";
import { SavedRun } from "../state/runs.ts";
import { say } from "../views/terminal.ts";
import { type Asked, settingsWithAgent, withEarlierRun } from "./ask.ts";
import { CTRL_C_EXIT_CODE } from "./interrupts.ts";
import { type Query, runQuery } from "./query.ts";

const HISTORY_LENGTH = 500;
const FAREWELL = /^\/?(exit|quit|bye|q)$/i;
const HELP = "Ask a question. Ctrl-C stops one, and Ctrl-D or exit ends the chat.";

export async function chatCommand(asked: Omit<Asked, "query">): Promise<number> {
  const cwd = Deno.cwd();
  const base = await withEarlierRun(asked, cwd);
  if (base.paths.includes("-")) {
    throw new UsageError("A chat reads its questions from stdin: save the input to a file");
  }
  // A chat's variables pass from one question to the next, as in a follow-up.
  const settings = { ...await settingsWithAgent(base.sources), follow_ups: true };
  await using warm = new WarmWorkspace();
  let { after } = base;
  // Another run in this folder would otherwise prune the one that the next question follows.
  let held = after && SavedRun.of(cwd, after.id).hold();
  using _release = { [Symbol.dispose]: () => held?.[Symbol.dispose]() };
  let firstFailure = 0;
  const spent = { questions: 0, cost: 0 };
  // A mistake in the paths or the agents should show before a question has been typed.
  const { signal } = new AbortController();
  await warm.prepare({ ...base, cwd, settings }, { notify: say, progress() {}, signal });
  say(HELP);

  for await (const query of questions()) {
    if (FAREWELL.test(query)) break;
    if (/^(\/?help|\?|\/\w+)$/.test(query)) {
      say(HELP);
      continue;
    }
    const observe: Query["observe"] = (event) => {
      if (event.event_type !== "run_start") return;
      after = { id: event.run_id };
      held?.[Symbol.dispose]();
      held = SavedRun.of(cwd, after.id).hold();
    };
    const request = { ...base, query, cwd, settings, warm, pool: undefined, after, observe };
    const { exitCode, outcome } = await runQuery(request);
    if (exitCode > 128 && exitCode !== CTRL_C_EXIT_CODE) return exitCode;
    firstFailure ||= exitCode;
    spent.questions++;
    spent.cost += outcome?.usage.cost ?? 0;
    say(`This chat: ${countOf(spent.questions, "question")}, ${formatDollars(spent.cost)}\n`);
  }
  // A user at a terminal has seen each failure, but a script has only this code.
  return Deno.stdin.isTerminal() ? 0 : firstFailure;
}

async function* questions(): AsyncGenerator<string> {
  const lines = Deno.stdin.isTerminal() ? typedLines() : createInterface({ input: process.stdin });
  for await (const line of lines) if (line.trim()) yield line.trim();
}

/** The editor lives for one line, so that Ctrl-C is a signal again while a question runs. */
async function* typedLines(): AsyncGenerator<string> {
  const file = chatHistoryFile();
  const history = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  for (let line; (line = await editLine(history)) !== undefined;) {
    await writeAtomically(file, history.join("\n")).catch(() => {});
    yield line;
  }
}

/** Undefined at Ctrl-D. Adds the line to `history`. */
function editLine(history: string[]): Promise<string | undefined> {
  const { stdin: input, stderr: output } = process;
  const editor = createInterface({ input, output, history, historySize: HISTORY_LENGTH });
  const { promise, resolve } = Promise.withResolvers<string | undefined>();
  const pasted: string[] = [];
  editor.on("line", (line) => {
    // The lines of a paste come together, and are one question.
    if (pasted.push(line) > 1) return;
    setTimeout(() => resolve([...pasted, editor.line].join("\n")), 20);
  });
  editor.on("SIGINT", () => (output.write("\n"), resolve("")));
  editor.on("close", () => resolve(undefined));
  editor.prompt();
  return promise.finally(() => editor.close());
}
