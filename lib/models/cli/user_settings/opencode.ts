/**
 * The providers in opencode's global config.
 * @module
 */

import { merge } from "../overlay.ts";
import { hasContent, parseSettings, readSettings } from "./files.ts";
import type { Surroundings, UserSettings } from "./findings.ts";

type Providers = Record<string, { options?: { baseURL?: string } }>;
type Config = { provider?: Providers } | undefined;

const RELATIVE_FILE = String.raw`\{file:(?![/~{])`;
/** For many other models, any variant would turn thinking on. */
const ALWAYS_REASONS = /\/(gpt-[5-9]|o[1-9]|gemini-[3-9])/;

export async function find({ env, home, model = "" }: Surroundings): Promise<UserSettings> {
  const global = `${env.XDG_CONFIG_HOME || `${home}/.config`}/opencode`;
  const filesIn = (folder?: string): string[] =>
    folder ? [`${folder}/opencode.json`, `${folder}/opencode.jsonc`] : [];
  // Each place that opencode looks, weakest first.
  const inFiles = await readSettings<Config>([
    `${global}/config.json`,
    ...filesIn(global),
    ...env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [],
    ...filesIn(`${home}/.opencode`),
    ...filesIn(env.OPENCODE_CONFIG_DIR),
  ], RELATIVE_FILE);
  const content = env.OPENCODE_CONFIG_CONTENT ?? "";
  const inEnv = await parseSettings(content, "OPENCODE_CONFIG_CONTENT") as Config;
  const providers = merge(inFiles?.provider, inEnv?.provider) as Providers;

  const logged_in = Object.keys(providers).length > 0 ||
    !!(env.ANTHROPIC_API_KEY || env.OPENAI_API_KEY || env.OPENROUTER_API_KEY) ||
    await hasContent(`${env.XDG_DATA_HOME || `${home}/.local/share`}/opencode/auth.json`);
  const base_url = providers[model.split("/")[0]!]?.options?.baseURL;
  const low_effort = ALWAYS_REASONS.test(model) ? "low" : undefined;
  return { values: { providers, logged_in, base_url, low_effort } };
}
