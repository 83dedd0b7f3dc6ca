/**
 * A run as a tree to browse: agents hold steps, and steps hold calls and child agents. The TUI and
 * the report show the same items, each in its own way. No text here is escaped yet.
 * @module
 */

import { displayJson } from "../core/json.ts";
import { isTurn } from "../core/events.ts";
import { parseReply } from "../core/loop/reply.ts";
import { countOf, excerpt } from "../core/text.ts";
import { cacheHits, formatDuration, joinFacts, shortCost, shortCount } from "./format.ts";
import { resultText } from "./maps.ts";
import { type AgentRecord, type CallRecord, nameOf, type StepRecord } from "./record.ts";
import { type Tally, tallyOf } from "./tally.ts";

export interface Item {
  kind: "agent" | "step" | "call";
  /** Set for a call, so that the timeline can point at it. */
  call?: CallRecord;
  /** A call that is "retried" went wrong, and the run later got what it was for. */
  state: "done" | "retried" | "failed" | "cancelled" | "unfinished";
  title: string;
  /** One line. */
  summary: string;
  /** Of the item and all that is under it. */
  tally: Tally;
  /** Absent for a step that made no call. */
  ms?: number;
  /** What the summary and the figures leave out. */
  facts: string;
  sections: Section[];
  children: Item[];
}

export interface Section {
  title: string;
  text: string;
  style: "code" | "plain" | "error";
}

export const STATE_MARKS: Record<Item["state"], string> = {
  done: "✓",
  retried: "↻",
  failed: "✗",
  cancelled: "–",
  unfinished: "…",
};

export const CALL_TITLES: Record<CallRecord["kind"], string> = {
  turn: "turn",
  closing: "closing turn",
  ask: "sub-call",
  map: "llm_map call",
  tool: "tool",
};

const SUMMARY_LENGTH = 160;

export function agentItem(agent: AgentRecord): Item {
  const steps = stepsOf(agent);
  const calls = steps.flatMap(callsUnder);
  const task = agent.task || excerpt(steps[0]?.result?.output ?? "", SUMMARY_LENGTH);
  return {
    kind: "agent",
    state: agent.error ? "failed" : agent.answer === undefined ? "unfinished" : "done",
    title: nameOf(agent),
    summary: excerpt(task, SUMMARY_LENGTH),
    ...figures(calls, [agent.model, `run_id ${agent.id}`]),
    ms: agent.end - agent.start,
    sections: sections(
      ["Task", agent.task],
      ["System prompt", agent.system],
      ["Error", agent.error, "error"],
      ["Answer", agent.answer && displayJson(agent.answer)],
    ),
    children: steps.map(stepItem),
  };
}

function stepItem(step: StepRecord): Item {
  const { code = codeOfLastTurn(step), output, reasoning, hasError } = step.result ?? {};
  const calls = callsUnder(step);
  const start = calls.reduce((first, call) => Math.min(first, call.start), Infinity);
  const end = calls.reduce((last, call) => Math.max(last, call.end), step.end);
  const isLook = step.number === 0;
  const withoutCode = step.result ? "no code" : "did not finish";
  return {
    kind: "step",
    state: !step.result ? "unfinished" : hasError ? "failed" : "done",
    title: `step ${step.number}`,
    summary: isLook ? "first look at the input" : excerpt(code, SUMMARY_LENGTH) || withoutCode,
    ...figures(calls, []),
    ms: calls.length > 0 ? end - start : undefined,
    sections: sections(
      ["Reasoning", reasoning],
      ["Code", code, "code"],
      ["Output", output, hasError ? "error" : "plain"],
    ),
    children: [...step.calls.map(callItem), ...step.children.map(agentItem)],
  };
}

/** A step that was interrupted has no record of its own, but its turn has. */
function codeOfLastTurn({ calls }: StepRecord): string {
  const turn = calls.findLast(({ kind, reply }) =>
    reply && (kind === "turn" || kind === "closing")
  );
  return turn ? parseReply(turn.reply).blocks.join("\n\n") : "";
}

export function stateOf({ error, refusal, cancelled, isMadeUp }: CallRecord): Item["state"] {
  if (cancelled) return "cancelled";
  if (error === undefined && refusal === undefined) return "done";
  return isMadeUp ? "retried" : "failed";
}

function promptTitle({ kind, isPromptCut }: CallRecord): string {
  if (kind !== "tool" && isTurn(kind)) {
    return "End of the prompt (before it: the system prompt and any earlier steps)";
  }
  return isPromptCut ? "Start of the prompt (300 characters are on record)" : "Prompt";
}

function subjectOf({ kind, rows, prompt, name }: CallRecord): string {
  if (rows) return countOf(rows.items.length, "item");
  return (kind === "ask" || kind === "map") && prompt || name;
}

function rowsText({ rows }: CallRecord): string | undefined {
  return rows?.items.map((item, index) =>
    `${excerpt(item, SUMMARY_LENGTH)} → ${resultText(rows.results[index]!)}`
  ).join("\n");
}

function callItem(call: CallRecord): Item {
  const isTool = call.kind === "tool";
  const reply = isTool ? displayJson(call.reply) : call.reply;
  const tally = tallyOf([call]);
  return {
    kind: "call",
    call,
    state: stateOf(call),
    title: CALL_TITLES[call.kind] + (call.isSplit ? ", split" : ""),
    summary: excerpt(call.error || call.refusal || subjectOf(call), SUMMARY_LENGTH),
    tally,
    ms: call.end - call.start,
    facts: joinFacts([call.name, tokenFacts(tally), `at ${formatDuration(call.start)}`]),
    sections: sections(
      [promptTitle(call), call.prompt],
      [call.cancelled ? "Cut off" : "Error", call.error, "error"],
      ["Why the reply was not used as it is", call.refusal, "error"],
      ["Items and results", rowsText(call)],
      // A map's reply is only ids and results, and matters where it was refused.
      [isTool ? "Result" : "Reply", call.rows && !call.refusal ? "" : reply],
    ),
    children: [],
  };
}

/** The cost, or the tokens when there is no price to show. */
export function spendingOf({ tally }: Item): string {
  if (tally.calls === 0) return "";
  return tally.cost === null ? `${shortCount(tally.total_tokens)} tok` : shortCost(tally);
}

function stepsOf(agent: AgentRecord): StepRecord[] {
  return [...agent.steps.values()].sort((a, b) => a.number - b.number);
}

function callsUnder(step: StepRecord): CallRecord[] {
  return [...step.calls, ...step.children.flatMap(stepsOf).flatMap(callsUnder)];
}

function figures(calls: CallRecord[], others: unknown[]): Pick<Item, "tally" | "facts"> {
  const tally = tallyOf(calls);
  const count = tally.calls > 0 && countOf(tally.calls, "call");
  return { tally, facts: joinFacts([count, tokenFacts(tally), ...others]) };
}

function tokenFacts(tally: Tally): string {
  if (tally.calls === 0) return "";
  const [input, output] = [tally.prompt_tokens, tally.completion_tokens].map(shortCount);
  return `${input} tokens in (${cacheHits(tally)} cached), ${output} out`;
}

function sections(...parts: [string, string | undefined, Section["style"]?][]): Section[] {
  return parts.flatMap(([title, text, style = "plain"]) =>
    text?.trim() ? [{ title, text: text.replace(/^\n+/, "").trimEnd(), style }] : []
  );
}
