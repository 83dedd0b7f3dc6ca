/**
 * Reads one turn of a CLI as its preset describes it: the reply, the usage, a failure, tool use.
 * It does no I/O, so any way of talking to the CLI can feed it.
 * @module
 */

import type { Extract, MatchRule } from "../../config/cli_agent.ts";
import { type Message, ModelError, type Reply } from "../../core/model.ts";
import type { Usage } from "../../core/usage.ts";
import type { Exit } from "../../os/process.ts";
import { failureOf } from "./failure.ts";
import { asText, isPresent, matches, valuesAt } from "./match.ts";
import type { CliPlan } from "./plan.ts";
import { quote } from "../../core/secrets.ts";
import { billingIn, usageIn } from "./usage.ts";

/** A service stops a reply a few tokens short of its limit. */
const LIMIT_SHARE = 0.995;

export interface TurnListeners {
  onTool?(description: string): void;
  onExtraUsage?(): void;
}

export class Turn {
  readonly #plan: CliPlan;
  readonly #lines: string[] = [];
  readonly #events: unknown[] = [];
  /** The lines of stdout that are not events. */
  readonly #otherLines: string[] = [];
  readonly #sightings = new Map<MatchRule, number>();
  #stoppedAt?: unknown;
  readonly #stop = Promise.withResolvers<number>();
  /** Resolves once the turn has failed and the CLI would only spend more: how soon to end it. */
  readonly stopInMs: Promise<number> = this.#stop.promise;
  /** Describes the first tool of its own that the CLI ran. */
  #nativeTool?: string;

  constructor(
    plan: CliPlan,
    private readonly request: readonly Message[] = [],
    private readonly listeners: TurnListeners = {},
  ) {
    this.#plan = plan;
  }

  /** The CLI ran a tool of its own, which is not allowed. */
  get ranForbiddenTool(): boolean {
    return this.#nativeTool !== undefined && this.#plan.nativeTools === "error";
  }

  /** What the CLI has reported so far. */
  get usage(): Usage {
    const { usage, early_usage } = this.#plan.preset;
    const reported = usageIn(this.#events, usage);
    return reported.total_tokens || !early_usage ? reported : usageIn(this.#events, early_usage);
  }

  readStdout(line: string): void {
    this.#lines.push(line);
    const event = parseEvent(line);
    if (event) this.readEvent(event);
    else this.#otherLines.push(line);
  }

  readStderr(line: string): void {
    this.#watch({ stderr: line });
  }

  readEvent(event: unknown): void {
    this.#events.push(event);
    this.#watch(event);
    const { native_tool_events, allowed_tool_events = [], extra_usage = [] } = this.#plan.preset;
    if (matches(event, extra_usage)) this.listeners.onExtraUsage?.();
    const tool = native_tool_events?.find((match) => matches(event, match));
    if (!tool || matches(event, allowed_tool_events)) return;
    const marks = valuesAt(event, Object.keys(tool)).map(asText).filter((m) =>
      /^\S{1,40}$/.test(m)
    );
    this.#nativeTool ??= quote(marks.join(", "), this.#plan.secrets);
    this.listeners.onTool?.(this.#nativeTool);
    if (this.ranForbiddenTool) this.#stop.resolve(0);
  }

  /** The reply, or a `ModelError`. */
  finish(exit: Exit): Reply {
    const { preset, label } = this.#plan;
    if (preset.extract.kind === "json") this.#readDocument();
    const events = this.#events;
    const { usage } = this;
    if (this.ranForbiddenTool) {
      const message = `${describeToolUse(label, this.#nativeTool!)} ` +
        "To allow it, set cli_native_tools to warn or off.";
      throw new ModelError("fatal", message, { usage });
    }

    const saw = (match?: MatchRule) => !!match && events.some((event) => matches(event, match));
    const text = this.#text(preset.extract);
    const reasoning = preset.reasoning && this.#text(preset.reasoning);
    const truncated = saw(preset.truncated) ||
      (usage.completion_tokens ?? 0) >= (preset.output_limit ?? Infinity) * LIMIT_SHARE;
    const reply = {
      text: text ?? "",
      reasoning,
      usage,
      truncated,
      ...billingIn(events, preset.usage),
    };
    if (reply.truncated) return reply;

    const failureEvent = this.#flagged() ?? this.#stoppedAt;
    // How a CLI exits when we end it says nothing about the call.
    const status = this.#stoppedAt ? undefined : exit.signal ?? exit.code;
    const complete = preset.finished ? saw(preset.finished) : text !== undefined;
    if (complete && !failureEvent && !status) return reply;

    const event = failureEvent ?? events.at(-1);
    const { stderr } = exit;
    const otherLines = this.#otherLines.join("\n");
    const reasons = failureEvent
      ? [this.#reasonIn(failureEvent), failureEvent]
      : [status && stderr, otherLines, event];
    const message = reasons.filter(Boolean).map(asText).find((reason) => reason.trim()) ?? "";
    const what = status ? `exited with ${status}` : failureEvent ? "failed" : "gave no reply";
    const evidence = { message, event, reported: !!failureEvent, exit: status, stderr };
    const details = this.#details();
    throw failureOf(this.#plan, evidence, { what, details, request: this.request, usage });
  }

  /** One `path: value` a line. */
  #details(): string {
    return [this.#plan.preset.error_flag?.detail_path ?? []].flat().flatMap((path) =>
      this.#events.flatMap((event) => valuesAt(event, path)).filter(isPresent)
        .map((value) => `${path}: ${asText(value)}`)
    ).join("\n");
  }

  #flagged(): unknown {
    const flag = this.#plan.preset.error_flag;
    return flag &&
      this.#events.findLast((event) =>
        matches(event, flag.match) && (!flag.path || valuesAt(event, flag.path).some(Boolean))
      );
  }

  #reasonIn(event: unknown): unknown {
    const { path = [], message_path = [] } = this.#plan.preset.error_flag ?? {};
    return valuesAt(event, [message_path, path, "stderr"].flat()).flat()
      .find((reason) => isPresent(reason) && typeof reason !== "boolean");
  }

  #watch(event: unknown): void {
    for (const { match, times = 1, wait_ms = 0 } of this.#plan.preset.stop_on ?? []) {
      if (!matches(event, match)) continue;
      const count = (this.#sightings.get(match) ?? 0) + 1;
      this.#sightings.set(match, count);
      if (count < times) continue;
      this.#stoppedAt ??= event;
      this.#stop.resolve(wait_ms);
    }
  }

  /** JSON that is spread over several lines, perhaps with chatter around it. */
  #readDocument(): void {
    const lines = this.#lines;
    const first = lines.findIndex((line) => /^(\{|\[\s*$)/.test(line) && !parseEvent(line));
    if (first < 0) return;
    const last = lines.findLastIndex((line) => /^[}\]]\s*$/.test(line));
    const document = parseEvent(lines.slice(first, last > first ? last + 1 : undefined).join("\n"));
    if (!document) return;
    this.#events.length = 0;
    this.readEvent(document);
  }

  #text({ kind, match, path, join, reset }: Extract): string | undefined {
    if (kind === "text") return this.#lines.join("\n").trimEnd();
    const start = reset ? this.#events.findLastIndex((event) => matches(event, reset)) + 1 : 0;
    const parts = this.#events.slice(start).filter((event) => matches(event, match))
      .map((event) => valuesAt(event, path))
      // A list or an object there means that the path is wrong, which the user has to hear.
      .filter((found) =>
        found.length > 0 && found.every((part) => typeof part !== "object" || !part)
      )
      .map((found) => found.map((part) => asText(part ?? "")).join(""));
    return join && parts.length ? parts.join("") : parts.at(-1);
  }
}

export function describeToolUse(label: string, tool: string): string {
  return `"${label}" used its own tools (${tool}) instead of the fast-rlm REPL. ` +
    "What they did is not on record, so the answer cannot be checked.";
}

export function parseEvent(text: string): object | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
