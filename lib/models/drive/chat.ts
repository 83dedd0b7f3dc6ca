/**
 * A CLI that drives: it calls tools, and each call reaches the loop as a reply of one fenced block.
 * The loop's next message is that call's result, so the loop needs no second form.
 * @module
 */

import { basename } from "node:path";
import { type Chat, type Message, ModelError, type Reply } from "../../core/model.ts";
import { paragraphs } from "../../core/prompts.ts";
import { addUsage, type Usage, usageOf } from "../../core/usage.ts";
import { setUp } from "../cli/launch.ts";
import { nextMessage } from "../cli/messages.ts";
import { callOnce, type TurnServices } from "../cli/one_shot.ts";
import { quote } from "../../core/secrets.ts";
import type { Turn } from "../cli/turn.ts";
import { until } from "../cli/until.ts";
import type { Variant } from "../cli/plan.ts";
import instructions from "./prompt.md" with { type: "text" };
import { ToolServer } from "./server.ts";

/** A CLI gives its usage only as it exits, so it is told to stop before code that may end the agent. */
const MAY_FINISH = /\bFINAL\(/;
const STOP_MESSAGE = 'Received. Call no more tools, and reply "done".';
const EXIT_WAIT_MS = 60_000;
const MAX_LATE_CALLS = 3;

interface ToolCall {
  code: string;
  answer(text: string): void;
}

export class DrivenChat implements Chat {
  #drive?: Drive;
  /** What the running CLI has heard and said. */
  #held: readonly Message[] = [];

  constructor(private readonly variant: Variant, private readonly services: TurnServices) {}

  async reply(history: readonly Message[], signal: AbortSignal): Promise<Reply> {
    const next = nextMessage(this.#held, history);
    let usage = usageOf();
    try {
      // gemini takes a result that reads as a JSON number or list for an error.
      if (next) this.#drive?.answer(`Output:\n${next.text}`);
      else usage = await this.#letExit(signal);
      signal.throwIfAborted();
      const drive = this.#drive ??= new Drive(this.variant, history, this.services);
      const code = await until(drive.nextCall(), signal);
      usage = addUsage(
        usage,
        MAY_FINISH.test(code) ? await this.#letExit(signal) : drive.takeUsage(),
      );
      const text = `\`\`\`repl\n${code}\n\`\`\``;
      this.#held = [...history, { role: "assistant", text }];
      return { text, usage, truncated: false };
    } catch (error) {
      usage = addUsage(usage, this.#drive?.takeUsage() ?? usageOf());
      await this[Symbol.asyncDispose]();
      if (!(error instanceof ModelError)) throw error;
      throw new ModelError(error.failure, error.message, { ...error, usage, cause: error });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const drive = this.#drive;
    this.#drive = undefined;
    await drive?.end();
  }

  async #letExit(signal: AbortSignal): Promise<Usage> {
    const drive = this.#drive;
    await drive?.letExit(signal);
    this.#drive = undefined;
    return drive?.takeUsage() ?? usageOf();
  }
}

/** One run of the CLI. */
class Drive {
  readonly #turn: Turn;
  readonly #ending = new AbortController();
  /** Rejects, with why the CLI's exit would be a failure if it came before `finish`. */
  readonly #exited: Promise<never>;
  /** A model may make several at once. The first is the one that the loop is running. */
  readonly #calls: ToolCall[] = [];
  #onCall?: () => void;
  #lateCalls?: number;
  #counted = usageOf();

  constructor(
    private readonly variant: Variant,
    history: readonly Message[],
    private readonly services: TurnServices,
  ) {
    this.#turn = services.newTurn(variant, history);
    this.#exited = this.#run(history);
    this.#exited.catch(() => {});
  }

  async nextCall(): Promise<string> {
    const called = new Promise<void>((resolve) => this.#onCall = resolve);
    await Promise.race(this.#calls.length > 0 ? [this.#exited, undefined] : [this.#exited, called]);
    return this.#calls[0]!.code;
  }

  answer(text: string): void {
    this.#calls.shift()?.answer(text);
  }

  /** What the CLI has reported since this was last asked. */
  takeUsage(): Usage {
    const [now, before] = [this.#turn.usage, this.#counted];
    this.#counted = now;
    const more = (field: keyof Usage) => Math.max(0, Number(now[field]) - Number(before[field]));
    return usageOf({
      prompt_tokens: more("prompt_tokens"),
      completion_tokens: more("completion_tokens"),
      cached_tokens: more("cached_tokens"),
      reasoning_tokens: more("reasoning_tokens"),
      cost: more("cost") || null,
    });
  }

  /** Lets the CLI end its turn. Only its use of a tool of its own can fail the call now. */
  async letExit(signal: AbortSignal): Promise<void> {
    this.#lateCalls = 0;
    for (const call of this.#calls.splice(0)) call.answer(STOP_MESSAGE);
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(EXIT_WAIT_MS)]);
    const failure = await until(this.#exited, deadline).catch((error) => error);
    await this.end();
    if (this.#turn.ranForbiddenTool) throw failure;
  }

  async end(): Promise<void> {
    this.#ending.abort();
    await this.#exited.catch(() => {});
  }

  #receive(code: string): Promise<string> {
    if (this.#lateCalls !== undefined) {
      if (++this.#lateCalls === MAX_LATE_CALLS) this.#ending.abort();
      return Promise.resolve(STOP_MESSAGE);
    }
    return new Promise((answer) => {
      this.#calls.push({ code, answer });
      this.#onCall?.();
    });
  }

  async #run(history: readonly Message[]): Promise<never> {
    const { services, variant: { label, preset, system, values, secrets } } = this;
    await using server = new ToolServer((code) => this.#receive(code));
    const variant = {
      ...this.variant,
      system: paragraphs(system, instructions.trim()),
      values: { ...values, mcp_url: server.url },
      secrets: [server.token, ...secrets],
    };
    await using files = await setUp(variant, services.folder);
    // A proxy could not reach the server, and should not see its token.
    const direct = [files.env.NO_PROXY ?? files.env.no_proxy, "127.0.0.1"].filter(Boolean).join();
    const env = { ...files.env, RLM_MCP_TOKEN: server.token, NO_PROXY: direct, no_proxy: direct };
    const turn = this.#turn;
    const call = { setup: { ...files, env }, history, turn, services, signal: this.#ending.signal };
    const said = quote(turn.finish(await callOnce(variant, call)).text, variant.secrets);
    const cli = `${label}: ${basename(preset.command)}`;
    throw server.listed
      ? new ModelError("transient", `${cli} exited before it called finish. It said: ${said}`)
      : new ModelError("fatal", `${cli} never listed the tools repl and finish. Drop ?drive=mcp`);
  }
}
