/**
 * Checks a request, and turns it into the plain data from which the models and tools are opened.
 * The user's
 * mistakes end here, before anything is spent.
 * @module
 */

import { userConfigFile } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { JsonText } from "../core/repl.ts";
import { checkFor } from "../core/schema.ts";
import type { Job } from "../jobs/format.ts";
import { type ModelPlan, planAgent } from "../models/agents.ts";
import { type HostFunction, planTools, type ToolPlan } from "./user_tools.ts";

export interface PlanRequest {
  settings: Settings;
  /** What relative paths are resolved against. */
  cwd: string;
  functions?: Record<string, HostFunction>;
  /** Takes the place of the agents that the settings name. */
  agent?: ModelPlan;
  job?: Job;
}

export interface Plan extends ToolPlan {
  settings: Settings;
  cwd: string;
  schema: JsonText | null;
  primary: ModelPlan;
  /** Absent when the primary agent serves the sub-calls too. */
  sub?: ModelPlan;
  /** The only programs that the model worker may start. */
  programs: string[];
}

export async function planRun(request: PlanRequest, notify: (text: string) => void): Promise<Plan> {
  const { settings, cwd } = request;
  if (settings.session_id && !settings.session_dir) {
    throw new UsageError("--session-id needs --session-dir, the folder that holds the sessions");
  }
  const schema = await outputSchemaOf(settings);
  const tools = planTools(settings, request);
  const planNamed = async (name?: string): Promise<ModelPlan> => {
    try {
      return await planAgent(name ?? primaryAgentOf(settings), settings, notify);
    } catch (error) {
      if (!request.job || !(error instanceof UsageError)) throw error;
      // A job may make no call at all, so an agent that is not ready fails only its first one.
      const lack = `This job makes sub-calls, so it needs a model. ${error.message}`;
      return { kind: "recorded", label: name ?? "no model", programs: [], replies: [], lack };
    }
  };
  const primary = request.agent ?? await planNamed(settings.primary_agent);
  if (settings.web_search && !request.job && primary.kind !== "cli") {
    throw new UsageError("--web-search opens an agent CLI's own search: use a cli: primary agent");
  }
  const { sub_agent = primary.label } = settings;
  const sub = sub_agent === primary.label ? undefined : await planNamed(sub_agent);
  const servers = Object.values(tools.servers).flatMap((server) =>
    "url" in server ? [] : server.command
  );
  const programs = [...new Set([...primary.programs, ...sub?.programs ?? [], ...servers])];
  return { ...tools, settings, cwd, schema, primary, sub, programs };
}

function primaryAgentOf(settings: Settings): string {
  if (settings.primary_agent) return settings.primary_agent;
  throw new UsageError(
    'No agent is named. Run fast-rlm setup, pass one such as -m "cli:claude-code?model=sonnet" ' +
      `(--primary-agent), or set primary_agent in ${userConfigFile()}`,
  );
}

async function outputSchemaOf(settings: Settings): Promise<JsonText | null> {
  if (settings.output_schema === undefined) return null;
  if (!settings.enable_structured_io) {
    throw new UsageError("--output-schema needs enable_structured_io, which is switched off");
  }
  const schema = JSON.stringify(settings.output_schema);
  await checkFor(schema).catch((cause) => {
    throw new UsageError(`Cannot use --output-schema. ${messageOf(cause)}`, { cause });
  });
  return schema;
}
