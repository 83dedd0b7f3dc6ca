/**
 * Chats on CLIs that stay running. A chat sends only what its thread has not heard, and starts a
 * new thread when the past has changed, a call has failed or the process has gone.
 * @module
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { Mode } from "../../../config/cli_agent.ts";
import { messageOf } from "../../../core/errors.ts";
import {
  type Chat,
  type ChatOptions,
  type Message,
  ModelError,
  type Reply,
} from "../../../core/model.ts";
import { launchKey } from "../launch.ts";
import { nextMessage } from "../messages.ts";
import type { TurnServices } from "../one_shot.ts";
import { overlay } from "../overlay.ts";
import { quote } from "../../../core/secrets.ts";
import { until } from "../until.ts";
import { type CliPlan, type Variant, variantOf } from "../plan.ts";
import { ProcessGone, Server } from "./server.ts";
import type { Thread, Transport } from "./transport.ts";

const TRANSPORTS = {
  "claude-stream": () => import("./claude_stream.ts"),
  "codex-app-server": () => import("./codex_app_server.ts"),
  "opencode-serve": () => import("./opencode_serve.ts"),
  acp: () => import("../../acp/transport.ts"),
};

/** Beyond this many idle processes, one for another system prompt replaces the oldest. */
const SPARE_PROCESSES = 2;

interface Conversation {
  server: Server;
  thread: Promise<Thread>;
  /** What the CLI remembers. */
  held: readonly Message[];
}

export class WarmChats implements AsyncDisposable {
  readonly #servers = new Set<Server>();
  readonly #mode: Mode;
  #givenUp = false;

  private constructor(
    private readonly plan: CliPlan,
    private readonly transport: Transport,
    private readonly services: TurnServices,
  ) {
    this.#mode = overlay(transport.mode ?? {}, plan.preset.warm!);
  }

  static async create(plan: CliPlan, services: TurnServices): Promise<WarmChats> {
    const { transport } = await TRANSPORTS[plan.preset.warm!.transport]();
    return new WarmChats(plan, transport, services);
  }

  /** `oneShot` takes over if the CLI turns out not to speak the protocol. */
  open(options: ChatOptions, oneShot: Chat): Chat {
    const variant = variantOf(this.plan, options, this.#mode);
    // The root's process starts beside the sandbox. Other chats may have a long wait for a slot.
    let current = options.role === "root" ? this.#begin(variant) : undefined;
    /** Resolves when the process is free for another conversation. */
    const drop = async (): Promise<void> => {
      const dropped = current;
      current = undefined;
      await dropped?.thread.then((thread) => void thread.close(), () => {});
    };

    const reply = async (history: readonly Message[], signal: AbortSignal): Promise<Reply> => {
      const next = current?.server.isAlive ? nextMessage(current.held, history) : undefined;
      if (!next && current?.held.length) await drop();
      const conversation = current ??= this.#begin(variant);
      let goesOn = false;
      try {
        const reply = await this.#send(conversation, next ? [next] : history, variant, signal);
        conversation.held = [...history, { role: "assistant", text: reply.text }];
        goesOn = options.role !== "plain" && !reply.truncated;
        return reply;
      } finally {
        if (!goesOn) drop();
      }
    };

    return {
      reply: async (history, signal) => {
        try {
          if (!this.#givenUp) return await reply(history, signal);
          drop();
        } catch (error) {
          if (error instanceof ModelError || signal.aborted) throw error;
          this.#giveUp(error);
        }
        return await oneShot.reply(history, signal);
      },
      async [Symbol.asyncDispose]() {
        drop();
        await oneShot[Symbol.asyncDispose]();
      },
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#servers].map((server) => server.end()));
  }

  #begin(variant: Variant): Conversation {
    const key = launchKey(variant);
    const server = [...this.#servers].find((server) => server.key === key && server.hasRoom) ??
      this.#start(key, variant);
    const thread = server.open(variant);
    thread.catch(() => {}); // The first reply reports it.
    return { server, thread, held: [] };
  }

  #start(key: string, variant: Variant): Server {
    const idle = [...this.#servers].filter((server) => server.isIdle);
    if (idle.length > SPARE_PROCESSES) idle[0]!.end();
    const server = new Server(key, this.transport, variant, this.services);
    this.#servers.add(server);
    server.ended.then(() => this.#servers.delete(server));
    return server;
  }

  async #send(
    { server, thread, held }: Conversation,
    messages: readonly Message[],
    variant: Variant,
    signal: AbortSignal,
  ): Promise<Reply> {
    signal.throwIfAborted();
    const turn = this.services.newTurn(variant, [...held, ...messages]);
    const stderr: string[] = [];
    let id: string | undefined;
    const hear = (line: string): void => {
      stderr.push(line);
      if (id && line.includes(id)) turn.readStderr(line);
    };
    server.stderrListeners.add(hear);
    try {
      const opened = await until(thread, signal);
      id = opened.id;
      const stopped = turn.stopInMs.then((ms) => sleep(ms));
      await until(Promise.race([opened.send(messages, turn), stopped]), signal);
    } catch (error) {
      // A timeout: the process itself may be what hangs.
      if (error instanceof ModelError) server.retire();
      if (!(error instanceof ProcessGone)) throw error;
      throw new ModelError("transient", `${variant.label}: ${error.message}`, turn);
    } finally {
      server.stderrListeners.delete(hear);
    }
    return turn.finish({ code: 0, signal: null, stderr: stderr.join("\n") });
  }

  #giveUp(cause: unknown): void {
    const { label, secrets, warmth } = this.plan;
    const reason = quote(messageOf(cause), secrets).replace(/\s+/g, " ");
    if (warmth === "only") {
      throw new ModelError("fatal", `${label} cannot run: ${reason}`, { cause });
    }
    if (this.#givenUp) return;
    this.#givenUp = true;
    for (const server of this.#servers) server.retire();
    this.services.notify(`${label} cannot be kept running, so each call starts it anew: ${reason}`);
  }
}
