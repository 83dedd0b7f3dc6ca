/**
 * Decides which service an API model's name leads to. A key goes only to the service that it
 * belongs to, and the choice never changes during a run.
 * @module
 */

import type { Settings } from "../../config/settings.ts";
import { UsageError } from "../../core/errors.ts";
import type { AgentName } from "../name.ts";
import type { Pricing } from "../prices.ts";

/** Holds a key: never log it. */
export interface ApiPlan extends Service {
  label: string;
  programs: [];
  effort?: string;
  extraBody: Record<string, unknown>;
  prices: Pricing["prices"];
}

interface Service {
  kind: "openai" | "anthropic" | "vertex";
  modelId: string;
  baseUrl: string;
  key?: string;
  /** What to do about a refused key. */
  loginHint: string;
  project?: string;
}

export const OPENROUTER = "https://openrouter.ai/api/v1";
const OPENAI = "https://api.openai.com/v1";
const GOOGLE = "https://generativelanguage.googleapis.com/v1beta/openai";
const ANTHROPIC = "https://api.anthropic.com";

export function planApiAgent({ name, options, label }: AgentName, settings: Settings): ApiPlan {
  const { effort, ...unknown } = options;
  const [option] = Object.keys(unknown);
  if (option) {
    throw new UsageError(`'${label}' has an unknown option "${option}": API models take ?effort=`);
  }
  const service = vertex(name, settings) ?? anthropic(name) ?? google(name) ??
    openAiCompatible(name);
  if (!/^https?:$/.test(URL.parse(service.baseUrl)?.protocol ?? "")) {
    throw new UsageError(`The base URL of '${label}' must start with http:// or https://`);
  }
  const { llm_kwargs: extraBody = {}, prices = {} } = settings;
  return { ...service, label, programs: [], effort, extraBody, prices };
}

function env(...names: string[]): string | undefined {
  return names.map((name) => Deno.env.get(name)?.trim()).find(Boolean);
}

function vertex(name: string, settings: Settings): Service | undefined {
  if (!name.startsWith("vertex/") && !settings.vertex && env("RLM_VERTEX_AI") !== "1") return;
  const project = env("GOOGLE_CLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT");
  if (!project) throw new UsageError("Vertex AI needs a project: set GOOGLE_CLOUD_PROJECT");
  const id = name.replace(/^vertex\//, "");
  // No single region serves Gemini 3.
  const location = env("GOOGLE_CLOUD_LOCATION") ??
    (/gemini-[3-9]/.test(id) ? "global" : "us-central1");
  const origin = env("RLM_VERTEX_ORIGIN") ?? `https://${vertexHost(location)}.googleapis.com`;
  return {
    kind: "vertex",
    modelId: id.includes("/") ? id : `google/${id}`,
    baseUrl: `${origin}/v1/projects/${project}/locations/${location}/endpoints/openapi`,
    project,
    loginHint:
      "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
  };
}

function vertexHost(location: string): string {
  if (location === "global") return "aiplatform";
  return ["us", "eu"].includes(location) ? `aiplatform.${location}.rep` : `${location}-aiplatform`;
}

function anthropic(name: string): Service | undefined {
  const key = env("RLM_ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY");
  if (!key || !/^(anthropic\/|claude)/.test(name)) return;
  // Other tools set ANTHROPIC_*, so only our own variables can lead past the user's gateway.
  if (env("RLM_MODEL_BASE_URL") && !env("RLM_ANTHROPIC_API_KEY", "RLM_ANTHROPIC_BASE_URL")) return;
  // OpenRouter writes a version as 4.6, and Anthropic as 4-6.
  if (/^anthropic\/.*\d\.\d/.test(name) && env("OPENROUTER_API_KEY")) return;
  const id = name.replace(/^anthropic\//, "");
  return {
    kind: "anthropic",
    modelId: id.startsWith("claude") ? id.replace(/(?<=\d)\.(?=\d)/, "-") : id,
    baseUrl: env("RLM_ANTHROPIC_BASE_URL", "ANTHROPIC_BASE_URL") ?? ANTHROPIC,
    key,
    loginHint: "Check RLM_ANTHROPIC_API_KEY or ANTHROPIC_API_KEY.",
  };
}

function google(name: string): Service | undefined {
  const key = env("GEMINI_API_KEY");
  const isGoogleId = name.startsWith("gemini-") ||
    (name.startsWith("google/gemini-") && !env("OPENROUTER_API_KEY", "RLM_MODEL_API_KEY"));
  if (!key || !isGoogleId || env("RLM_MODEL_BASE_URL", "OPENAI_BASE_URL")) return;
  const modelId = name.replace(/^google\//, "");
  return { kind: "openai", modelId, baseUrl: GOOGLE, key, loginHint: "Check GEMINI_API_KEY." };
}

function openAiCompatible(name: string): Service {
  const openAi = env("OPENAI_BASE_URL") ?? OPENAI;
  const isOpenAiModel = /^openai\//.test(name)
    ? !env("OPENROUTER_API_KEY")
    : !/\/|^claude/.test(name) && !(name.startsWith("gemini-") && openAi === OPENAI);
  const prefersOpenAi = isOpenAiModel && env("OPENAI_API_KEY") && !env("RLM_MODEL_API_KEY");
  const baseUrl = env("RLM_MODEL_BASE_URL") ?? (prefersOpenAi ? openAi : OPENROUTER);
  const isAt = (service: string): boolean =>
    URL.parse(baseUrl)?.origin === URL.parse(service)?.origin;
  const ownKey = isAt(OPENROUTER) ? ["OPENROUTER_API_KEY"] : isAt(openAi) ? ["OPENAI_API_KEY"] : [];
  const keyNames = ["RLM_MODEL_API_KEY", ...ownKey];
  const key = env(...keyNames);
  if (!key && (isAt(OPENROUTER) || isAt(OPENAI))) {
    throw new UsageError(
      `"${name}" reads as an API model at ${new URL(baseUrl).host}, which has no key. Set ` +
        `${keyNames.join(" or ")} (ANTHROPIC_API_KEY for Claude, GEMINI_API_KEY for Gemini, ` +
        "RLM_MODEL_BASE_URL for your own server), or name an agent CLI: cli:claude-code, " +
        "cli:codex, cli:opencode or cli:gemini, with ?model=ID",
    );
  }
  return {
    kind: "openai",
    modelId: isAt(OPENAI) ? name.replace(/^openai\//, "") : name,
    baseUrl,
    key,
    loginHint: `Check ${keyNames.join(" or ")}.`,
  };
}
