/**
 * The model worker: the back ends and the user's servers, in a thread that may start only the
 * programs in the plan.
 * @module
 */

import type { Chat, ChatOptions, Message, Model, Reply } from "../core/model.ts";
import type { JsonText } from "../core/repl.ts";
import type { Tool } from "../core/run.ts";
import { createModel } from "../models/create.ts";
import type { Groups } from "../os/reaper.ts";
import { connect, errorFromData, parentPort } from "../os/threads.ts";
import type { Plan } from "./plan.ts";

/** A scoped permission cannot signal a process group, so the launcher does that. */
export interface LauncherApi extends Groups {
  notify(text: string): void;
  transcribe(name: string, text: string): void;
}

export type ModelFacts = Pick<Model, "name" | "service" | "takesImages" | "timeoutMs">;
export type WorkerApi = typeof api;

const opened = new AsyncDisposableStack();
const models: Model[] = [];
const tools = new Map<string, Tool>();
const chats = new Map<number, Chat>();
const running = new Map<number, AbortController>();

/** A `call` is the number by which the launcher can cancel it. */
const api = {
  /** The primary model, then any other, and the summary of each tool. */
  open: (
    call: number,
    plan: Plan,
    folder: string,
  ): Promise<{ models: ModelFacts[]; tools: [string, string?][] }> =>
    cancellable(call, async (signal) => {
      await openModels(plan, folder);
      await openTools(plan, signal);
      return {
        models: models.map(({ name, service, takesImages, timeoutMs }) => ({
          name,
          service,
          takesImages,
          timeoutMs,
        })),
        tools: [...tools].map(([name, { summary }]) => [name, summary]),
      };
    }),
  openChat: (chat: number, model: number, options: ChatOptions): void =>
    void chats.set(chat, models[model]!.open(options)),
  reply: (call: number, chat: number, history: readonly Message[]): Promise<Reply> =>
    cancellable(call, (signal) => chats.get(chat)!.reply(history, signal)),
  async closeChat(id: number): Promise<void> {
    await using _chat = chats.get(id);
    chats.delete(id);
  },
  callTool: (call: number, name: string, input: JsonText): Promise<JsonText> =>
    cancellable(call, (signal) => tools.get(name)!.call(input, signal)),
  cancel: (call: number, reason: object): void => running.get(call)?.abort(errorFromData(reason)),
  close: (): Promise<void> => opened.disposeAsync(),
};

const launcher = connect<LauncherApi, WorkerApi>(parentPort(), api);
const groups: Groups = { watch: launcher.watch.asEvent, end: launcher.end };

function cancellable<Result>(
  call: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { signal } = running.getOrInsert(call, new AbortController());
  return work(signal).finally(() => running.delete(call));
}

async function openModels({ primary, sub, settings }: Plan, folder: string): Promise<void> {
  const transcript = settings.transcripts ? launcher.transcribe.asEvent : undefined;
  const services = { folder, groups, notify: launcher.notify.asEvent, transcript };
  for (const plan of sub ? [primary, sub] : [primary]) {
    models.push(opened.use(await createModel(plan, services)));
  }
}

async function openTools(plan: Plan, signal: AbortSignal): Promise<void> {
  const { userTools: { hosts }, servers, cwd, settings: { api_timeout_ms: timeoutMs } } = plan;
  if (hosts.length > 0) {
    tools.set("http", (await import("../tools/http.ts")).httpTool(hosts, timeoutMs));
  }
  for (const [name, server] of Object.entries(servers)) {
    const { connectMcpTool } = await import("../tools/mcp.ts");
    const tool = await connectMcpTool(name, server, { groups, cwd, timeoutMs, signal });
    tools.set(`mcp:${name}`, opened.use(tool));
  }
}
