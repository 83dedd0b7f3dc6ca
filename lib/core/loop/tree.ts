/**
 * Runs the root agent and the tree of children under it, and says how the run ended.
 * @module
 */

import { Calls } from "../calls/calls.ts";
import { Slots } from "../calls/slots.ts";
import { messageOf, Stop, UsageError } from "../errors.ts";
import { emitterFor, type Ending, endingOf } from "../events.ts";
import { describeGaps, type Gap, Gaps } from "../gaps.ts";
import { Mask } from "../mask.ts";
import type { Assignment, Run, RunParts } from "../run.ts";
import { Agent } from "./agent.ts";
import { JobAgent } from "./job.ts";

export async function solve(root: Assignment, parts: RunParts): Promise<Ending> {
  const run = startRun(root, parts);
  const agent = root.job ? new JobAgent(run, root, root.job) : new Agent(run, root);
  // An answer outweighs any trouble in closing a sandbox or a chat.
  const ending = await endingOfRoot(agent, run)
    .finally(() => agent[Symbol.asyncDispose]().catch(() => {}));
  await run.calls.budget.idle();
  const emit = emitterFor(root.place, run.observe);
  for (const text of run.remarks.values()) emit({ event_type: "caveat", text, is_shared: true });
  return withGaps(ending, run.gaps.of(root.place.run_id));
}

function startRun(root: Assignment, parts: RunParts): Run {
  const { settings, ledger } = parts;
  const mask = new Mask(settings.env_variables);
  // One limit for each depth: a parent waits only for deeper agents, so none can deadlock.
  const agentSlots: Slots[] = [];
  const emit = emitterFor(root.place, parts.observe);
  const run: Run = {
    ...parts,
    mask,
    savedMaps: parts.cache?.savedMaps() ?? [],
    spares: new Map(),
    answerChecks: new Set(),
    remarks: new Map(),
    calls: new Calls(settings, mask, ledger.attempts),
    toolSlots: new Slots(settings.max_concurrency),
    gaps: new Gaps(({ keys }, by) => {
      if (keys.length > 0) emit({ event_type: "gap_close", keys, by });
    }),
    async delegate(child) {
      const slots = agentSlots[child.place.depth] ??= new Slots(settings.max_concurrency);
      using _slot = await slots.take(child.signal);
      await using agent = new Agent(run, child);
      return await agent.solve();
    },
  };
  return run;
}

async function endingOfRoot(agent: Agent | JobAgent, run: Run): Promise<Ending> {
  try {
    const { value, note, despite } = await agent.solve();
    return { status: "answered", answer: value, error: null, note, despite, gaps: [] };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    let excuse = "";
    if (error instanceof Stop) {
      // The calls in flight are paid for, so their replies are worth the wait.
      await run.calls.budget.idle();
      if (agent instanceof Agent && !agent.answerIsLatest) excuse = await askForBestEffort(agent);
    }
    const ending = { ...endingOf(error), error: messageOf(error) + excuse };
    if (!agent.answer) return ending;
    return { ...ending, status: "stopped", answer: agent.answer.value, note: agent.answer.note };
  }
}

/** Gives the sentence to add to the reason for the stop. */
async function askForBestEffort(agent: Agent): Promise<string> {
  try {
    await agent.close();
    return agent.answer ? "" : ". The closing call gave no answer";
  } catch (error) {
    return error instanceof Stop ? "" : `. The closing call failed: ${messageOf(error)}`;
  }
}

/** An answer with a gap is a best effort, unless the model has said why it stands. */
function withGaps(ending: Ending, open: Gap[]): Ending {
  const gaps = describeGaps(open);
  if (gaps.length === 0) return { ...ending, despite: undefined };
  if (ending.status !== "answered" || ending.despite) return { ...ending, gaps };
  const { limit, needed } = open.findLast((gap) => gap.limit)?.limit ?? {};
  const error = `Part of the work is missing. ${gaps.join(". ")}`;
  const ofFiles = open.every((gap) => gap.isUnreadable) ? "readable_files" : undefined;
  const remedy = open.some(({ kind }) => kind === "variable") ? "fresh_variables" : ofFiles;
  return { ...ending, status: "stopped", error, gaps, limit, needed, remedy };
}
