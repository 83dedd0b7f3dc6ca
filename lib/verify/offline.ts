/**
 * `verify --offline`: the installed CLI runs against the loopback model, in a home planted with
 * canaries, and is judged by the requests that arrive.
 * @module
 */

import { Buffer } from "node:buffer";
import { basename, dirname, join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { formatCount } from "../core/text.ts";
import { CLI_SETUPS, type CliSetup } from "../loopback/clis.ts";
import type { ModelRequest } from "../loopback/exchange.ts";
import { plantHome } from "../loopback/home.ts";
import { Loopback } from "../loopback/server.ts";
import { parseAgentName } from "../models/name.ts";
import { planCliAgent, variablesFor } from "../models/cli/planner.ts";
import { findPreset } from "../models/cli/registry.ts";
import { cacheFolder } from "../os/folders.ts";
import { Reaper } from "../os/reaper.ts";
import { launch } from "../run/launch.ts";
import { none, type Verdict } from "./verdict.ts";

const REPLY = "loopback reply";
const SCRIPT = ["```repl\nsaid = await llm_ask(context)\n```", REPLY, "```repl\nFINAL(said)\n```"];
const CALL_TIMEOUT_MS = 60_000;
/** All that the CLI gets of the user's environment, so that no real login is in reach. */
const KEPT_VARIABLE = /^(LANG|TMPDIR)$/;

export async function* checkOffline(agent: string, settings: Settings): AsyncGenerator<Verdict> {
  const { scheme, name } = parseAgentName(agent);
  const preset = scheme === "cli" ? findPreset(name, settings.cli_agents ?? {}) : undefined;
  const [, setup] =
    Object.entries(CLI_SETUPS).find(([builtIn]) =>
      findPreset(builtIn, {}).command === basename(preset?.command ?? "")
    ) ?? [];
  if (!setup) {
    throw new UsageError(
      `--offline can stand in for the service of claude, codex, opencode or gemini, not of '${agent}'`,
    );
  }
  const variables = await variablesFor(preset!.command);
  for (const warm of preset?.warm ? [false, true] : [false]) {
    const verdict = await checkMode(name, setup, { settings, warm, variables });
    if (verdict) yield verdict;
  }
}

/** Undefined for a CLI that is too old to be kept running. */
async function checkMode(
  name: string,
  setup: CliSetup,
  { settings, warm, variables }: {
    settings: Settings;
    warm: boolean;
    variables: Record<string, string>;
  },
): Promise<Verdict | undefined> {
  const replies = SCRIPT.values();
  await using loopback = await Loopback.start(() =>
    replies.next().value ??
      { status: 400, body: { error: { message: "The check has no further reply" } } }
  );
  await using scratch = new Reaper();
  const { url, requests } = loopback;
  const planted = await plantHome(setup, { home: join(scratch.folder, "home"), url });
  const label = `cli:${name}`;
  // The CLIs call their vendors as they start. Through this proxy, that leads nowhere.
  const env = { ...variables, ...planted.env, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" };
  const plan = await withEnvironment(
    env,
    () => planCliAgent({ name, label, options: { model: setup.model } }, settings, () => {}),
  );
  if (warm && plan.warmth === "off") return undefined;

  const { answer, error } = await launch({
    query: "Repeat what the model says of the context.",
    value: JSON.stringify(planted.bait),
    paths: [],
    cwd: scratch.folder,
    agent: { ...plan, warmth: warm ? "only" : "off" },
    settings: { ...settings, log_dir: "logs", api_max_retries: 0, api_timeout_ms: CALL_TIMEOUT_MS },
  });
  const plain = requests[1];
  return {
    subject: `${label}, ${warm ? "warm" : "one-shot"}`,
    findings: [
      none("errors", answer === JSON.stringify(REPLY) ? [] : [error ?? `it answered ${answer}`]),
      none("tools offered", requests.flatMap(({ tools }) => tools)),
      none("leaked", planted.leaked(requests)),
      none("hooks, plugins or servers run", planted.ran()),
      ...plain ? plainCallFindings(plain, planted.bait) : [],
    ],
  };
}

function plainCallFindings({ messages, bytes }: ModelRequest, bait: string): Verdict["findings"] {
  const passed = messages.some(({ text }) => text.includes(bait));
  const added = formatCount(bytes - Buffer.byteLength(bait));
  return [{ passed, text: `a sub-call's text arrives unchanged, with ${added} bytes added` }];
}

/** A plan takes in the environment that it is made under, and the run then needs no other. */
async function withEnvironment<T>(env: Record<string, string>, work: () => Promise<T>): Promise<T> {
  const own = Deno.env.toObject();
  const kept = Object.entries(own).filter(([name]) => KEPT_VARIABLE.test(name));
  setEnvironment({ ...Object.fromEntries(kept), XDG_CACHE_HOME: dirname(cacheFolder()), ...env });
  try {
    return await work();
  } finally {
    setEnvironment(own);
  }
}

function setEnvironment(env: Record<string, string>): void {
  for (const name of Object.keys(Deno.env.toObject())) Deno.env.delete(name);
  for (const [name, value] of Object.entries(env)) Deno.env.set(name, value);
}
