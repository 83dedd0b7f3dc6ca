/**
 * Builds the back end that a plan calls for. Each loads on demand.
 * @module
 */

import type { Model } from "../core/model.ts";
import type { Groups } from "../os/reaper.ts";
import type { AgentPlan } from "./agents.ts";

export interface ModelServices {
  groups: Groups;
  /** The run's private temp folder. */
  folder: string;
  notify: (text: string) => void;
}

export async function createModel(plan: AgentPlan, services: ModelServices): Promise<Model> {
  switch (plan.kind) {
    case "cli":
      return (await import("./cli/model.ts")).createCliModel(plan, services);
    case "recorded":
      return (await import("./recorded.ts")).createRecordedModel(plan);
  }
}
