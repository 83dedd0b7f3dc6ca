/**
 * Checks a request, and makes of it the plain data from which the run worker starts. The user's
 * mistakes end here, before anything is spent.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { JsonText } from "../core/repl.ts";
import { checkFor } from "../core/schema.ts";
import { clip } from "../core/text.ts";
import { type AgentPlan, planAgent } from "../models/agents.ts";

export interface Question {
  query?: string;
  inputFile?: string;
  settings: Settings;
  /** Takes the place of the agents that the settings name. */
  agent?: AgentPlan;
}

export interface Plan {
  task: string | null;
  schema: JsonText | null;
  settings: Settings;
  primary: AgentPlan;
  /** Absent when the primary agent serves the sub-calls too. */
  sub?: AgentPlan;
  /** The only programs that the loop may start. */
  programs: string[];
}

/** Past this length, a query that is also the context is shown in part. */
const WHOLE_QUERY_LENGTH = 16_384;

export async function planRun(question: Question, notify: (text: string) => void): Promise<Plan> {
  const { settings } = question;
  const task = taskOf(question);
  const schema = await outputSchemaOf(settings);
  const primary = question.agent ?? await planAgent(primaryAgentOf(settings), settings, notify);
  const { sub_agent = primary.label } = settings;
  const sub = sub_agent === primary.label
    ? undefined
    : await planAgent(sub_agent, settings, notify);
  const programs = [...new Set([...primary.programs, ...sub?.programs ?? []])];
  return { task, schema, settings, primary, sub, programs };
}

function taskOf({ query, inputFile }: Question): string | null {
  if (query?.trim()) return inputFile === undefined ? clip(query, WHOLE_QUERY_LENGTH) : query;
  if (inputFile !== undefined) return null;
  throw new UsageError('There is no query and no input. Try: fast-rlm "QUERY" --input-file FILE');
}

function primaryAgentOf(settings: Settings): string {
  if (settings.primary_agent) return settings.primary_agent;
  throw new UsageError(
    'No agent is named. Pass one, such as --primary-agent "cli:claude-code?model=sonnet", ' +
      "or set primary_agent in a config file",
  );
}

async function outputSchemaOf({ output_schema }: Settings): Promise<JsonText | null> {
  if (output_schema === undefined) return null;
  const schema = JSON.stringify(output_schema);
  await checkFor(schema).catch((cause) => {
    throw new UsageError(`Cannot use --output-schema. ${messageOf(cause)}`, { cause });
  });
  return schema;
}
