/**
 * The model worker: the back ends and the user's servers, in a thread that may start only the
 * programs in the plan.
 * @module
 */

import type { Chat, ChatOptions, Message, Model, Reply } from "../core/model.ts";
import type { JsonText } from "../core/repl.ts";
import { connect, errorFromData, parentPort } from "../os/threads.ts";
import { type Connections, type ConnectionServices, openConnections } from "./connections.ts";
import type { Plan } from "./plan.ts";

export type ModelFacts = Pick<Model, "name" | "service" | "takesImages" | "timeoutMs">;
export type WorkerApi = typeof api;

let connections: Connections | undefined;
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
      const { models, tools } = connections = await openConnections(plan, {
        folder,
        signal,
        notify: launcher.notify.asEvent,
        transcribe: launcher.transcribe.asEvent,
        // A scoped permission cannot signal a process group, so the launcher does that.
        watch: launcher.watch.asEvent,
        end: launcher.end,
      });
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
    void chats.set(chat, connections!.models[model]!.open(options)),
  reply: (call: number, chat: number, history: readonly Message[]): Promise<Reply> =>
    cancellable(call, (signal) => chats.get(chat)!.reply(history, signal)),
  async closeChat(id: number): Promise<void> {
    await using _chat = chats.get(id);
    chats.delete(id);
  },
  callTool: (call: number, name: string, input: JsonText): Promise<JsonText> =>
    cancellable(call, (signal) => connections!.tools.get(name)!.call(input, signal)),
  cancel: (call: number, reason: object): void => running.get(call)?.abort(errorFromData(reason)),
  close: async (): Promise<void> => await connections?.[Symbol.asyncDispose](),
};

const launcher = connect<ConnectionServices, WorkerApi>(parentPort(), api);

function cancellable<Result>(
  call: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { signal } = running.getOrInsert(call, new AbortController());
  return work(signal).finally(() => running.delete(call));
}
