/**
 * Claude Code's `settings.json`: its variables and key helpers, and whom they make it bill.
 * @module
 */

import { readSettings } from "./files.ts";
import type { Surroundings, UserSettings } from "./findings.ts";

const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: "Amazon Bedrock",
  CLAUDE_CODE_USE_VERTEX: "Google Vertex AI",
  CLAUDE_CODE_USE_FOUNDRY: "Microsoft Foundry",
};

export async function find({ env, home }: Surroundings): Promise<UserSettings> {
  const path = `${env.CLAUDE_CONFIG_DIR || `${home}/.claude`}/settings.json`;
  const user = await readSettings<{ env?: typeof env; apiKeyHelper?: string }>([path]);
  const user_env = { ...env, ...user?.env };
  const cloud = Object.entries(CLOUDS).find(([name]) =>
    /^(1|true|yes|on)$/i.test(`${user_env[name]}`)
  );
  const hasKeyHeader = /^\s*(x-api-key|authorization)\s*:/im.test(
    `${user_env.ANTHROPIC_CUSTOM_HEADERS}`,
  );
  const headerKey = hasKeyHeader ? "a key in ANTHROPIC_CUSTOM_HEADERS" : undefined;
  return {
    values: { user, user_env, base_url: user_env.ANTHROPIC_BASE_URL },
    api_key: user?.apiKeyHelper ? `apiKeyHelper (in ${path})` : headerKey,
    notice: cloud && `${cloud[0]} is set, so claude bills ${cloud[1]}, not your login`,
  };
}
