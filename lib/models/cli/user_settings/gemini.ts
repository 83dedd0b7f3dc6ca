/**
 * Gemini CLI's `settings.json` and `.env`: which kind of login to use, and its variables.
 * @module
 */

import { hasContent, readSettings } from "./files.ts";
import type { Surroundings, UserSettings } from "./findings.ts";

const GOOGLE_LOGIN = "oauth-personal";
const API_KEY = "gemini-api-key";

export async function find({ env, home }: Surroundings): Promise<UserSettings> {
  const user_home = env.GEMINI_CLI_HOME || home;
  const folder = `${user_home}/.gemini`;
  const user = await readSettings<{ security?: { auth?: { selectedType?: string } } }>([
    `${folder}/settings.json`,
  ]);
  const dotenv = await readSettings<typeof env>([`${folder}/.env`]) ??
    await readSettings<typeof env>([`${user_home}/.env`]);
  const user_env = { ...dotenv, ...env };
  const hasLoginFile = await hasContent(`${folder}/oauth_creds.json`);
  const wantsCodeAssist = user_env.GOOGLE_GENAI_USE_GCA === "true";
  const chosen = user?.security?.auth?.selectedType || (wantsCodeAssist && GOOGLE_LOGIN) ||
    (user_env.GOOGLE_GENAI_USE_VERTEXAI === "true" && "vertex-ai") ||
    (hasLoginFile ? GOOGLE_LOGIN : API_KEY);

  // Google serves a login only under a Code Assist licence, which comes with a project.
  const isLicensed = wantsCodeAssist ||
    !!(user_env.GOOGLE_CLOUD_PROJECT || user_env.GOOGLE_CLOUD_PROJECT_ID);
  const usesKeyInstead = chosen === GOOGLE_LOGIN && !isLicensed && !!user_env.GEMINI_API_KEY;
  const logged_in = (hasLoginFile && isLicensed) || !!user_env.GEMINI_API_KEY ||
    chosen === "vertex-ai" || await hasContent(`${folder}/gemini-credentials.json`);
  return {
    values: { user_home, user_env, logged_in, login_type: usesKeyInstead ? API_KEY : chosen },
    notice: usesKeyInstead
      ? "Google no longer serves gemini's personal logins, so calls are billed to GEMINI_API_KEY. " +
        "With a Code Assist licence, set GOOGLE_CLOUD_PROJECT to use your login"
      : undefined,
  };
}
