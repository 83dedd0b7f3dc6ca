import assert from "node:assert/strict";
import { planApiAgent } from "../../lib/models/api/plan.ts";

function routeOf(name, env) {
  const { get } = Deno.env;
  Deno.env.get = (variable) => env[variable];
  try {
    const { baseUrl, modelId } = planApiAgent({ name, label: name, options: {} }, {});
    return `${new URL(baseUrl).host} ${modelId}`;
  } finally {
    Deno.env.get = get;
  }
}

const keys = (...names) => Object.fromEntries(names.map((name) => [`${name}_API_KEY`, "key"]));
const vertex = (GOOGLE_CLOUD_LOCATION) => ({ GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION });

Deno.test("a model's id goes to the service that knows it", () => {
  const google = "generativelanguage.googleapis.com gemini-3.8-flash";
  const routes = [
    [
      "anthropic/claude-sonnet-4.6",
      keys("ANTHROPIC", "OPENROUTER"),
      "openrouter.ai anthropic/claude-sonnet-4.6",
    ],
    [
      "anthropic/claude-sonnet-4-6",
      keys("ANTHROPIC", "OPENROUTER"),
      "api.anthropic.com claude-sonnet-4-6",
    ],
    ["anthropic/claude-sonnet-4.6", keys("ANTHROPIC"), "api.anthropic.com claude-sonnet-4-6"],
    ["gemini-3.8-flash", keys("GEMINI", "OPENAI", "OPENROUTER"), google],
    ["google/gemini-3.8-flash", keys("GEMINI"), google],
    [
      "google/gemini-3.8-flash",
      keys("GEMINI", "OPENROUTER"),
      "openrouter.ai google/gemini-3.8-flash",
    ],
    ["vertex/gemini-3.8-flash", vertex(), "aiplatform.googleapis.com google/gemini-3.8-flash"],
    [
      "vertex/gemini-3.8-flash",
      vertex("eu"),
      "aiplatform.eu.rep.googleapis.com google/gemini-3.8-flash",
    ],
    [
      "vertex/gemini-2.5-flash",
      vertex(),
      "us-central1-aiplatform.googleapis.com google/gemini-2.5-flash",
    ],
  ];
  for (const [name, env, route] of routes) assert.equal(routeOf(name, env), route);
  assert.throws(() => routeOf("gemini-3.8-flash", keys("OPENAI")), /GEMINI_API_KEY/);
});
