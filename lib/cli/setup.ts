/**
 * `fast-rlm setup`: the user picks the default agents from those that are ready.
 * @module
 */

import { saveUserSettings } from "../config/edit.ts";
import { userConfigFile } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { planAgent } from "../models/agents.ts";
import { statusOfAgents } from "../models/status.ts";
import { say } from "../views/terminal.ts";
import { askLine, hasUser } from "./terminal_user.ts";

/**
 * By agent, a model for the root and a cheap one for sub-calls. Other agents' models vary by user.
 */
export const PROPOSED: Record<string, [string, string]> = {
  "cli:claude-code": ["sonnet", "haiku"],
  "cli:codex": ["gpt-6.1-sol", "gpt-6-luna"],
  "cli:gemini": ["gemini-3.8-flash", "gemini-3.5-flash-lite"],
  "anthropic/MODEL": ["claude-sonnet-5-5", "claude-haiku-5-5"],
};
/** Other ways to reach the same CLIs, which would only lengthen the list. */
const UNLISTED = /^(acp:|cli:codex-stock$)/;

export async function setupCommand(settings: Settings): Promise<void> {
  if (!hasUser()) {
    throw new UsageError("setup needs a terminal. Use: fast-rlm config primary_agent AGENT");
  }
  const ready = (await statusOfAgents(settings))
    .filter(({ name, ready }) => ready && !UNLISTED.test(name)).map(({ name }) => name);
  if (ready.length === 0) {
    throw new UsageError("No agent is ready. See what each one needs: fast-rlm providers");
  }
  say("These are ready:");
  ready.forEach((name, index) => say(`  ${index + 1}. ${name.replace("MODEL", "MODEL, by API")}`));
  let agent: string | undefined;
  while (!agent) agent = ready[Number(await ask("Which one", "1")) - 1];

  const [strong, cheap] = PROPOSED[agent] ?? [];
  const isWhole = await planAgent(agent, settings, () => {}).then(() => true, () => false);
  const nameOf = (model: string): string =>
    agent.startsWith("cli:") ? `${agent}?model=${model}` : agent.replace("MODEL", () => model);
  // An agent of the user's own may take no model.
  const model = isWhole && agent.startsWith("cli:") ? undefined : await ask("Its model", strong);
  const subModel = model && await ask("A cheap model for sub-calls", cheap ?? model);
  const chosen = {
    primary_agent: model ? nameOf(model) : agent,
    sub_agent: subModel && subModel !== model ? nameOf(subModel) : undefined,
  };
  for (const name of Object.values(chosen)) if (name) await planAgent(name, settings, () => {});
  await saveUserSettings(chosen);
  say(`Saved in ${userConfigFile()}. To change it: fast-rlm setup\n`);
}

async function ask(question: string, proposed?: string): Promise<string> {
  const reply = await askLine(`${question}${proposed ? ` [${proposed}]` : ""}? `);
  if (reply === undefined) throw new UsageError("No agent was chosen");
  return reply.trim() || proposed || await ask(question);
}
