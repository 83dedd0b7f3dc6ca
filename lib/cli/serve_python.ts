/**
 * `fast-rlm --serve-python`: one run for the client in python/. The request is a line of JSON on
 * stdin, and the steps and the result are lines of JSON on stdout.
 * @module
 */

import type { Layer } from "../config/settings.ts";
import { messageOf, Stop, UsageError } from "../core/errors.ts";
import { findingsOf } from "../core/events.ts";
import { stringifyExactly } from "../core/json.ts";
import type { JsonText } from "../core/repl.ts";
import { type Caller, resumeRun, startRun } from "../library/launch.ts";
import { readLines } from "../os/lines.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { writeLine } from "../views/terminal.ts";
import { Interrupts } from "./interrupts.ts";

interface Request {
  query?: string;
  job?: string;
  value?: JsonText;
  paths: string[];
  /** The log of a run to resume. */
  log?: string;
  settings: Layer;
  /** The path of a config file, which the request's settings override. */
  config?: string;
}

export async function servePython(pool: SandboxPool): Promise<number> {
  const send = (message: object): void => writeLine(Deno.stdout, stringifyExactly(message));
  using interrupts = new Interrupts();
  const lines = readLines(Deno.stdin.readable);
  try {
    const { log, settings, config, ...question }: Request = JSON.parse(
      String((await lines.next()).value),
    );
    // Stdin ends with the client, and nobody should pay for an answer that has nowhere to go.
    const client = new AbortController();
    lines.next().finally(() => client.abort(new Stop("The Python program stopped the run")));
    const caller: Caller = {
      sources: [config ?? {}, settings],
      pool,
      signal: AbortSignal.any([interrupts.signal, client.signal]),
      onStep: (step) => send({ step }),
    };
    const outcome = await (log ? resumeRun(log, caller) : startRun(question, caller));
    const { status, answer, error, log_file, usage } = outcome;
    const html = answer?.startsWith('"') ? await htmlOf(JSON.parse(answer)) : undefined;
    const result = { log_file, usage, ...findingsOf(outcome) };
    // With any other remedy, a resume would only stop in the same way.
    const advice = status === "stopped" && log_file && !outcome.remedy
      ? `\nTo go on, repeat the call with resume=${JSON.stringify(log_file)}`
      : "";
    send({ status, answer, html, error: error && error + advice, result });
  } catch (error) {
    send({ [error instanceof UsageError ? "mistake" : "failure"]: messageOf(error) });
  }
  return 0;
}

/** For a notebook, whose own Markdown would load any picture that the model's text names. */
async function htmlOf(text: string): Promise<string> {
  const { markdownOf } = await import("../views/report/markdown.ts");
  const { html } = await import("../views/report/markup.ts");
  return String(await html`${markdownOf(text, (plain) => plain)}`);
}
