/**
 * Builds the back end that a plan calls for. Each loads on demand.
 * @module
 */

import type { Model } from "../core/model.ts";
import type { ModelPlan } from "./agents.ts";
import type { CliServices } from "./cli/model.ts";
import { withPrices } from "./prices.ts";

export async function createModel(plan: ModelPlan, services: CliServices): Promise<Model> {
  if (plan.kind === "recorded") return (await import("./recorded.ts")).createRecordedModel(plan);
  const pricing = plan.kind === "cli"
    ? {
      modelId: plan.recipe.usage && plan.modelId,
      mayReportCost: plan.recipe.usage?.cost !== undefined,
    }
    : plan;
  return withPrices(await createBackEnd(plan, services), { ...pricing, notify: services.notify });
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
