/**
 * Builds the back end that a plan calls for. Each loads on demand.
 * @module
 */

import type { Model } from "../core/model.ts";
import type { ModelPlan } from "./agents.ts";
import type { CliServices } from "./cli/start.ts";
import { withMeter } from "./meter.ts";
import { withoutInlineReasoning } from "./reasoning.ts";

export async function createModel(plan: ModelPlan, services: CliServices): Promise<Model> {
  if (plan.kind === "recorded") return (await import("./recorded.ts")).createRecordedModel(plan);
  const backEnd = await createBackEnd(plan, services);
  return withMeter(withoutInlineReasoning(backEnd), { ...plan, notify: services.notify });
}

async function createBackEnd(
  plan: Exclude<ModelPlan, { kind: "recorded" }>,
  services: CliServices,
): Promise<Model> {
  switch (plan.kind) {
    case "cli":
      return (await import("./cli/model.ts")).createCliModel(plan, services);
    case "openai":
      return (await import("./api/openai.ts")).createOpenAiModel(plan);
    case "vertex":
      return (await import("./api/vertex.ts")).createVertexModel(plan);
    case "anthropic":
      return (await import("./api/anthropic.ts")).createAnthropicModel(plan);
  }
}
