/**
 * What a log already holds. A resumed run executes its code again and takes each finished call from
 * here, so no interpreter state is stored.
 * @module
 */

import type { RunEvent } from "../events.ts";
import { type Failure, ModelError } from "../model.ts";
import { addCall, noTotals, type Totals } from "../usage.ts";

interface RecordedFailure {
  error: string;
  failure?: Failure;
}

export interface Replay {
  /** By the key of a model call or a tool call, or by a child agent's id. */
  results: Map<string, { text: string; truncated?: boolean }>;
  /** Those that would only recur, or that a model has acted on. Any other is worth another try. */
  failures: Map<string, RecordedFailure>;
  spent: Totals;
}

export function recall(events: readonly RunEvent[]): Replay {
  const replay: Replay = { results: new Map(), failures: new Map(), spent: noTotals() };
  const parents = new Map<string, string | undefined>();
  const answers = new Map<string, string>();
  /** For each agent, what has failed in it or under it since its last turn. */
  const unseen = new Map<string, Map<string, RecordedFailure>>();

  function noteFailure(agent: string | undefined, key: string, failure: RecordedFailure): void {
    for (; agent !== undefined; agent = parents.get(agent)) {
      unseen.getOrInsert(agent, new Map()).set(key, failure);
    }
  }

  for (const event of events) {
    const { run_id } = event;
    parents.set(run_id, event.parent_run_id);
    if (event.event_type === "run_start") unseen.clear();
    if (event.event_type === "final_result") answers.set(run_id, event.result);
    if (event.event_type === "agent_end") {
      const text = answers.get(run_id);
      if (event.error) noteFailure(event.parent_run_id, run_id, { error: event.error });
      else if (text !== undefined) replay.results.set(run_id, { text });
    }
    if (event.event_type === "tool_call" || event.event_type === "budget_check") {
      if (event.result !== undefined) replay.results.set(event.key, { text: event.result });
      else noteFailure(run_id, event.key, { error: event.error ?? "" });
    }
    if (event.event_type !== "model_call") continue;
    const { key, kind, reply, truncated, spent, error = "", failure } = event;
    if (spent) replay.spent = addCall(replay.spent, spent);
    // A closing call answered a limit that may since have been raised.
    if (kind === "closing") continue;
    if (reply === undefined) {
      // A turn that fails for good ends its agent, and that is the failure its parent sees.
      if (kind !== "ask") continue;
      if (failure === "rejected" || failure === "too_long") {
        replay.failures.set(key, { error, failure });
      } else noteFailure(run_id, key, { error, failure });
      continue;
    }
    replay.results.set(key, { text: reply, truncated });
    if (kind !== "turn") continue;
    for (const seen of unseen.get(run_id) ?? []) replay.failures.set(...seen);
    unseen.delete(run_id);
  }
  return replay;
}

/** The recorded result, if there is one. Throws a recorded failure. */
export function replayed(
  replay: Replay,
  key: string,
): { text: string; truncated?: boolean } | undefined {
  const result = replay.results.get(key);
  const { error, failure } = replay.failures.get(key) ?? {};
  if (result || error === undefined) return result;
  throw failure ? new ModelError(failure, error) : new Error(error);
}
