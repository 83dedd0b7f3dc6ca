/**
 * `codex app-server`: a thread for each conversation. Its notifications are put as `codex exec`
 * puts them, so that one preset reads both.
 * @module
 */

import manifest from "../../../../deno.json" with { type: "json" };
import type { Message } from "../../../core/model.ts";
import { dataUrlOf } from "../../images.ts";
import { fill } from "../template.ts";
import { parseEvent, type Turn } from "../turn.ts";
import type { Variant } from "../plan.ts";
import { Requests } from "./requests.ts";
import type { Connection, Thread, Transport, WarmCli } from "./transport.ts";

interface Params {
  threadId?: string;
  item?: { type: string; summary?: string[] };
  turn?: { id: string; status: string; error?: unknown };
  thread?: { id: string };
  rateLimits?: object;
  tokenUsage?: { last: object; total: { totalTokens: number } };
}

interface RpcMessage {
  id?: string;
  method?: string;
  params?: Params;
  result?: Params;
  error?: { code: number; message: string; data?: { input_error_code?: string } };
}

type Listener = (method: string, params: Params) => void;
type Request = (method: string, params: object) => Promise<Params>;

const METHOD_NOT_FOUND = -32601;
const RATE_LIMITS = "account/rateLimits/updated";

export const transport: Transport = {
  maxThreads: 256,
  mode: { model_flag: null, system_prompt_file: null },
  connect,
};

async function connect(cli: WarmCli): Promise<Connection> {
  const requests = new Requests<RpcMessage>();
  const threads = new Map<string | undefined, Listener>();
  cli.listen((line) => {
    const message: RpcMessage = parseEvent(line) ?? {};
    const { id, method, params = {} } = message;
    if (!method) return requests.answer(id ?? "", message);
    // This notification names no thread, and applies to all of them.
    if (method === RATE_LIMITS) return threads.forEach((listener) => listener(method, params));
    if (id === undefined) return threads.get(params.threadId)?.(method, params);
    cli.write({ id, error: { code: METHOD_NOT_FOUND, message: "Nothing is approved" } });
  });
  const request: Request = async (method, params) => {
    const { result = {}, error } = await requests.ask((id) => cli.write({ id, method, params }));
    if (error) throw new Error(`${method}: ${error.message}`, { cause: error.data });
    return result;
  };

  await request("initialize", { clientInfo: { name: "fast-rlm", version: manifest.version } });
  cli.write({ method: "initialized" });
  return {
    async open({ modelId, system, values }: Variant) {
      const { thread } = await request("thread/start", {
        model: modelId,
        cwd: cli.setup.cwd,
        ephemeral: true,
        baseInstructions: system,
        ...fill(cli.mode.session, values) as object,
      });
      return threadOn(thread!.id, request, threads);
    },
  };
}

function threadOn(
  threadId: string,
  request: Request,
  threads: Map<string | undefined, Listener>,
): Thread {
  let active: { turn: Turn; end(): void } | undefined;
  let started: Promise<Params> | undefined;
  let tokensSoFar = 0;

  threads.set(threadId, (method, { item, turn, tokenUsage, rateLimits }) => {
    if (rateLimits) active?.turn.readEvent({ type: method, ...rateLimits });
    // A request that fails repeats the counts of the one before.
    if (tokenUsage && tokenUsage.total.totalTokens > tokensSoFar) {
      tokensSoFar = tokenUsage.total.totalTokens;
      const counts = Object.entries(tokenUsage.last).map(([name, n]) => [snakeCase(name), n]);
      active?.turn.readEvent({ type: "request.completed", usage: Object.fromEntries(counts) });
    } else if (item && item.type !== "userMessage") {
      const renamed = { text: item.summary?.join("\n"), ...item, type: snakeCase(item.type) };
      active?.turn.readEvent({ type: method.replace("/", "."), item: renamed });
    } else if (turn && method === "turn/completed") {
      active?.turn.readEvent({ type: `turn.${turn.status}`, error: turn.error });
      active?.end();
      active = undefined;
    }
  });

  return {
    async send(messages, turn) {
      const { promise: ended, resolve: end } = Promise.withResolvers<void>();
      const items = messages.slice(0, -1).map(itemOf);
      const { text, images = [] } = messages.at(-1)!;
      const input = [...images.map((image) => ({ type: "image", url: dataUrlOf(image) })), {
        type: "text",
        text: text.toWellFormed(),
      }];
      active = { turn, end };
      if (items.length > 0) await request("thread/inject_items", { threadId, items });
      if (!threads.has(threadId)) return;
      try {
        await (started = request("turn/start", { threadId, input }));
      } catch (error) {
        const { message, cause } = error as Error & { cause?: { input_error_code?: string } };
        if (!cause?.input_error_code) throw error;
        active = undefined;
        const reason = `${cause.input_error_code}: ${message}`;
        return turn.readEvent({ type: "turn.failed", error: { message: reason } });
      }
      await ended;
    },
    async close() {
      threads.delete(threadId);
      const turnId = active && (await started)?.turn?.id;
      // It fails if the turn has ended meanwhile.
      if (turnId) await request("turn/interrupt", { threadId, turnId }).catch(() => {});
      await request("thread/unsubscribe", { threadId });
    },
  };
}

function itemOf({ role, text }: Message): object {
  const type = role === "user" ? "input_text" : "output_text";
  return { type: "message", role, content: [{ type, text: text.toWellFormed() }] };
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
