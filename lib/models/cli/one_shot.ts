/**
 * Makes a call by starting the CLI, giving it the whole history and reading until it exits.
 * @module
 */

import { basename, join } from "node:path";
import { type Chat, type Message, ModelError } from "../../core/model.ts";
import type { Exit } from "../../os/process.ts";
import { fitsInArgument, type Setup, setUp } from "./launch.ts";
import { flatten, inTemplate, underHeadings } from "./messages.ts";
import { type CliServices, RunningCli } from "./start.ts";
import type { Turn } from "./turn.ts";
import type { Variant } from "./plan.ts";

/** What every way of running a CLI needs. */
export interface TurnServices extends CliServices {
  newTurn(variant: Variant, history: readonly Message[]): Turn;
}

export function openOneShot(variant: Variant, services: TurnServices): Chat {
  let ready: Promise<Setup> | undefined;
  return {
    async reply(history, signal) {
      const setup = await (ready ??= setUp(variant, services.folder));
      const turn = services.newTurn(variant, history);
      return turn.finish(await callOnce(variant, { setup, history, turn, services, signal }));
    },
    async [Symbol.asyncDispose]() {
      await ready?.then((setup) => setup[Symbol.asyncDispose](), () => {});
    },
  };
}

export interface Call {
  setup: Setup;
  history: readonly Message[];
  turn: Turn;
  services: CliServices;
  signal: AbortSignal;
}

export async function callOnce(variant: Variant, call: Call): Promise<Exit> {
  const { setup, turn, signal } = call;
  const prompt = promptOf(variant, call);
  const viaArgument = variant.preset.prompt_via === "arg";
  if (viaArgument && !fitsInArgument(prompt)) {
    const message = `${variant.label}: the prompt is over 128 KiB or holds a NUL, so it cannot ` +
      "be an argument; set prompt_via to stdin";
    throw new ModelError("too_long", message);
  }

  const args = [...setup.args, ...await imageArgs(variant, call), ...viaArgument ? [prompt] : []];
  signal.throwIfAborted();
  const { process, exited } = new RunningCli(variant, { ...setup, args }, call.services, turn);
  const end = () => void process.end();
  let stopping: ReturnType<typeof setTimeout> | undefined;
  turn.stopInMs.then((ms) => stopping = setTimeout(end, ms));
  signal.addEventListener("abort", end);
  if (!viaArgument) process.write(prompt);
  process.closeStdin();
  const exit = await exited.finally(() => {
    signal.removeEventListener("abort", end);
    clearTimeout(stopping);
  });
  signal.throwIfAborted();
  return exit;
}

/** The files go with the agent's private folder. */
async function imageArgs({ preset }: Variant, { setup, history }: Call): Promise<string[]> {
  const images = preset.image_flag ? history.at(-1)!.images ?? [] : [];
  return await Promise.all(images.map(async ({ mediaType, base64 }, index) => {
    const path = join(setup.cwd, "..", `image-${index}.${basename(mediaType)}`);
    await Deno.writeFile(path, Uint8Array.fromBase64(base64), { mode: 0o600 });
    return `${preset.image_flag}=${path}`;
  }));
}

function promptOf({ preset, role }: Variant, { setup, history }: Call): string {
  // A heading keeps an argument from reading as a flag, and each prompt a prefix of the next.
  const write = role === "plain" && preset.prompt_via !== "arg" ? flatten : underHeadings;
  const filled = inTemplate(preset, write(history, setup.preamble), history.at(-1)!.images);
  return typeof filled === "string" ? filled : `${JSON.stringify(filled)}\n`;
}
