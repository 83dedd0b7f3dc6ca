/**
 * Makes a call by starting the CLI, giving it the whole history and reading until it exits.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import { type ChatOptions, type Message, ModelError } from "../../core/model.ts";
import { byLine, type Exit, type Listeners, Process } from "../../os/process.ts";
import type { Groups } from "../../os/reaper.ts";
import { fitsInArgument, type Setup } from "./launch.ts";
import type { CliAgentPlan } from "./plan.ts";
import { fill } from "./template.ts";
import type { Turn } from "./turn.ts";

/** Far above any reply, with room for a CLI that echoes its prompt. */
const MAX_OUTPUT_CHARACTERS = 64 * 2 ** 20;

export interface Call {
  setup: Setup;
  history: readonly Message[];
  role: ChatOptions["role"];
  turn: Turn;
  groups: Groups;
  signal: AbortSignal;
}

export async function callOnce(plan: CliAgentPlan, call: Call): Promise<Exit> {
  const { setup, turn, signal } = call;
  const prompt = promptOf(plan, call);
  const viaArgument = plan.recipe.prompt_via === "arg";
  if (viaArgument && !fitsInArgument(prompt)) {
    const message = `${plan.label}: the prompt is over 128 KiB or holds a NUL, so it cannot be ` +
      "an argument; set prompt_via to stdin";
    throw new ModelError("too_long", message);
  }

  let size = 0;
  let stopping: ReturnType<typeof setTimeout> | undefined;
  const stdout = byLine((line) => turn.readStdout(line));
  const stderr = byLine((line) => turn.readStderr(line));
  const watching = (read: (text: string) => void) => (text: string) => {
    size += text.length;
    if (size > MAX_OUTPUT_CHARACTERS) return end();
    read(text);
    if (turn.stopInMs !== undefined) stopping ??= setTimeout(end, turn.stopInMs);
  };

  signal.throwIfAborted();
  const args = viaArgument ? [...setup.args, prompt] : setup.args;
  const process = start({ ...setup, args }, call.groups, {
    stdout: watching(stdout),
    stderr: watching(stderr),
  });
  const end = () => void process.end();
  signal.addEventListener("abort", end);
  if (!viaArgument) process.write(prompt);
  process.closeStdin();
  const exit = await process.exited.finally(() => {
    signal.removeEventListener("abort", end);
    clearTimeout(stopping);
  });
  signal.throwIfAborted();
  if (size > MAX_OUTPUT_CHARACTERS) {
    throw new ModelError(
      "rejected",
      `${plan.label} printed over 64 MiB in one call, and was ended`,
    );
  }
  stdout("\n");
  return exit;
}

function start(setup: Setup, groups: Groups, listeners: Listeners): Process {
  try {
    return new Process(setup, groups, listeners);
  } catch (cause) {
    throw new ModelError("fatal", `Cannot start ${setup.program}: ${messageOf(cause)}`, { cause });
  }
}

function promptOf({ recipe }: CliAgentPlan, { setup, history, role }: Call): string {
  const [{ text }] = history as [Message];
  // A heading parts the message from a preamble, and keeps an argument from reading as a flag.
  const bare = role === "plain" && !setup.preamble && recipe.prompt_via !== "arg" && text.trim();
  const blocks = history.map(({ role, text }) => `### ${role.toUpperCase()}\n${text}`);
  const prompt = bare ? text : [setup.preamble, ...blocks].filter(Boolean).join("\n\n");
  const filled = fill(recipe.prompt_template ?? "{{prompt}}", { prompt: prompt.toWellFormed() });
  return typeof filled === "string" ? filled : `${JSON.stringify(filled)}\n`;
}
