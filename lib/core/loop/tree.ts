/**
 * Runs the root agent and the tree of children under it, and says how the run ended.
 * @module
 */

import pLimit, { type LimitFunction } from "p-limit";
import { Agent } from "./agent.ts";
import { Calls } from "../calls/calls.ts";
import { messageOf, Stop } from "../errors.ts";
import { type Ending, endingOf } from "../events.ts";
import type { Assignment, Run, RunParts } from "../run.ts";

export async function solve(root: Assignment, parts: RunParts): Promise<Ending> {
  // One limit for each depth: a parent waits only for deeper agents, so none can deadlock.
  const seats: LimitFunction[] = [];
  const run: Run = {
    ...parts,
    calls: new Calls(parts.settings, parts.replay),
    delegate: (child) =>
      (seats[child.place.depth] ??= pLimit(parts.settings.max_concurrency))(async () => {
        child.signal.throwIfAborted();
        const recorded = run.calls.recall(child.place.run_id);
        if (recorded !== undefined) return recorded;
        await using agent = new Agent(run, child);
        return await agent.solve();
      }),
  };

  await using agent = new Agent(run, root);
  try {
    return { status: "answered", answer: await agent.solve(), error: null };
  } catch (error) {
    await run.calls.budget.idle();
    if (!(error instanceof Stop)) return endingOf(error);
    const excuse = agent.answer === null ? await askForBestEffort(agent) : "";
    return { ...endingOf(error), answer: agent.answer, error: error.message + excuse };
  }
}

/** Gives the sentence to add to the reason for the stop. */
async function askForBestEffort(agent: Agent): Promise<string> {
  try {
    await agent.close();
    return agent.answer === null ? ". The closing call gave no answer" : "";
  } catch (error) {
    return error instanceof Stop ? "" : `. The closing call failed: ${messageOf(error)}`;
  }
}
