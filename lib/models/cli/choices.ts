/**
 * Reads the options after the `?` in an agent's name.
 * @module
 */

import type { Preset } from "../../config/cli_agent.ts";
import { UsageError } from "../../core/errors.ts";
import type { AgentName } from "../name.ts";

export interface Choices {
  modelId?: string;
  effort?: string;
  /** `only` is for an agent that cannot be started once for each call. */
  warmth: "off" | "preferred" | "only";
  drive: boolean;
}

export function readChoices({ options, label }: AgentName, preset: Preset): Choices {
  const allowed = new Map([
    ["effort", preset.efforts],
    ["warm", ["true", "false"]],
    ["drive", preset.drive && ["mcp"]],
  ]);
  const { model, ...others } = options;
  for (const [option, value] of Object.entries(others)) {
    const choices = allowed.get(option);
    if (!choices?.length) {
      const known = ["model", ...[...allowed.keys()].filter((name) => allowed.get(name)?.length)];
      throw new UsageError(`'${label}' has no option "${option}"; it takes ${known.join(", ")}`);
    }
    if (!choices.includes(value)) {
      throw new UsageError(`'${label}': ${option} must be one of ${choices.join(", ")}`);
    }
  }
  const modelId = model || preset.model;
  if (modelId?.startsWith("-")) throw new UsageError(`'${label}': "${modelId}" is not a model id`);
  return {
    modelId,
    effort: options.effort,
    warmth: options.warm === "false" ? "off" : "preferred",
    drive: "drive" in options,
  };
}
