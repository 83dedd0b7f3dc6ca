/**
 * The Agent Client Protocol, on its official SDK. The client offers no file or terminal, and
 * denies every request for permission.
 * @module
 */

import { dirname } from "node:path";
import type * as acp from "@agentclientprotocol/sdk";
import manifest from "../../../deno.json" with { type: "json" };
import type { Mode } from "../../config/cli_agent.ts";
import { asText } from "../cli/match.ts";
import { flatten, inTemplate } from "../cli/messages.ts";
import { fill, hasPlaceholder } from "../cli/template.ts";
import { parseEvent, type Turn } from "../cli/turn.ts";
import type { Variant } from "../cli/plan.ts";
import type { Connection, Thread, Transport, WarmCli } from "../cli/warm/transport.ts";

type Listeners = Map<string, (update: acp.SessionUpdate) => void>;

interface Link {
  agent: acp.ClientContext;
  cli: WarmCli;
  listeners: Listeners;
  canClose: boolean;
}

const chunks = (sessionUpdate: string) =>
  ({ kind: "jsonl", match: { sessionUpdate }, path: "content.text", join: true }) as const;

/** A turn's events are the session's updates, then the answer to its prompt or `{error}`. */
const READING: Mode = {
  extract: { ...chunks("agent_message_chunk"), reset: { sessionUpdate: "tool_call" } },
  reasoning: chunks("agent_thought_chunk"),
  usage: {
    match: { stopReason: { exists: true } },
    input: ["usage.inputTokens", "usage.cachedReadTokens", "usage.cachedWriteTokens"],
    output: ["usage.outputTokens", "usage.thoughtTokens"],
    cached: "usage.cachedReadTokens",
    reasoning: "usage.thoughtTokens",
    cost: "cost",
  },
  finished: { stopReason: "end_turn" },
  truncated: { stopReason: "max_tokens", "usage.inputTokens": { not: 0 } },
  error_flag: { path: "error", message_path: "error.message", detail_path: "error.code" },
  native_tool_events: [{
    sessionUpdate: ["tool_call", "tool_call_update"],
    kind: { exists: true },
    status: "completed",
  }],
  stop_on: [{ match: { status: "failed" }, times: 3 }],
  errors: [
    { match: { "event.stopReason": "max_tokens" }, failure: "too_long" },
    {
      match: { "event.error.code": -32000 },
      failure: "fatal",
      hint: "Run the CLI by itself and log in again.",
    },
    {
      match: [{ "event.status": "failed" }, { "event.sessionUpdate": "usage_update" }, {
        "event.stopReason": "max_turn_requests",
      }],
      failure: "transient",
      hint: "The model kept asking for a tool; none ran.",
    },
    { match: { "event.stopReason": "refusal" }, failure: "rejected" },
    { match: { "event.stopReason": "end_turn" }, failure: "transient", fallback: true },
  ],
};

export const transport: Transport = { maxThreads: 128, mode: READING, connect };

async function connect(cli: WarmCli): Promise<Connection> {
  const readable = new ReadableStream<acp.AnyMessage>({
    start: (controller) =>
      cli.listen((line) => {
        const message = parseEvent(line);
        if (message && "jsonrpc" in message) controller.enqueue(message as acp.AnyMessage);
      }),
  });
  // It loads while the agent starts.
  const { client, PROTOCOL_VERSION } = await import("@agentclientprotocol/sdk");
  const listeners: Listeners = new Map();
  const { agent } = client({ name: "fast-rlm" })
    .onRequest("session/request_permission", ({ params }) => deny(params))
    .onNotification(
      "session/update",
      ({ params }) => listeners.get(params.sessionId)?.(params.update),
    )
    .connect({ readable, writable: new WritableStream({ write: cli.write }) });

  const { agentCapabilities } = await agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: "fast-rlm", version: manifest.version },
  });
  const methodId = cli.mode.auth_method;
  if (methodId) await agent.request("authenticate", { methodId });
  const canClose = !!agentCapabilities?.sessionCapabilities?.close;
  return { open: (variant) => openSession(variant, { agent, cli, listeners, canClose }) };
}

function deny({ options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
  const optionId = options.find(({ kind }) => kind === "reject_once")?.optionId;
  return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
}

async function openSession(variant: Variant, link: Link): Promise<Thread> {
  const { agent, cli, listeners } = link;
  const { preset, system, values } = variant;
  const created = await agent.request("session/new", {
    cwd: cli.setup.cwd,
    mcpServers: [],
    ...fill(cli.mode.session, { ...values, system, dir: dirname(cli.setup.cwd) }) as object,
  });
  await configure(created, variant, link);

  const { sessionId } = created;
  let preamble = cli.setup.preamble && !hasPlaceholder(cli.mode.session, "system")
    ? system
    : undefined;
  let active: Turn | undefined;
  /** In dollars, for the whole session. */
  let cost = 0;
  /** A tool's kind comes only with its first update. */
  const kinds = new Map<string, string>();
  listeners.set(sessionId, (update) => {
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      cost = update.cost.amount;
    }
    const kind = "toolCallId" in update
      ? kinds.getOrInsert(update.toolCallId, update.kind ?? "other")
      : undefined;
    active?.readEvent({ ...update, kind });
  });

  return {
    id: sessionId,
    async send(messages, turn) {
      active = turn;
      const costBefore = cost;
      const text = asText(inTemplate(preset, flatten(messages, preamble)));
      preamble = undefined;
      const answer = await agent
        .request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })
        .catch(({ code, message, data }: acp.RequestError) => ({
          error: { code, message: data ? `${message} ${asText(data)}` : message },
        }));
      // The SDK may hand over an answer before the updates that preceded it.
      await new Promise((resolve) => setImmediate(resolve));
      turn.readEvent({ ...answer, cost: cost - costBefore });
      active = undefined;
    },
    async close() {
      listeners.delete(sessionId);
      if (active) await agent.notify("session/cancel", { sessionId });
      if (link.canClose) await agent.request("session/close", { sessionId });
    },
  };
}

/** Sets the title, the mode, and the model unless the agent was started with it. */
async function configure(
  { sessionId, configOptions }: acp.NewSessionResponse,
  { modelId, preset }: Variant,
  { agent, cli }: Link,
): Promise<void> {
  const { readonly_mode: modeId, session_title: title } = cli.mode;
  if (title) await agent.request("session/set_title", { sessionId, title });
  if (modeId) await agent.request("session/set_mode", { sessionId, modeId });
  if (!modelId || preset.model_flag) return;
  const option = configOptions?.find(({ category }) => category === "model");
  if (!option) return void await agent.request("session/set_model", { sessionId, modelId });
  if (option.currentValue === modelId) return;
  await agent.request("session/set_config_option", {
    sessionId,
    configId: option.id,
    value: modelId,
  });
}
