/**
 * One agent's REPL. It borrows a process on first use, and another if that one has to be killed.
 * @module
 */

import { messageOf, SandboxError, UsageError } from "../core/errors.ts";
import type { Input } from "../core/input.ts";
import type { Execution, Host, JsonText, Kit, Repl, ReplSetup } from "../core/repl.ts";
import type { SandboxProcess } from "./process.ts";
import { Conversation } from "./conversation.ts";
import { grantedFiles, sourceOf, withFileRequests } from "./inputs.ts";
import { MAX_MESSAGE_BYTES } from "./protocol.ts";

export interface SandboxRun {
  input: Input;
  kit: Kit;
  limits: { execTimeoutMs: number; maxMemoryMb: number; truncateLen: number };
}

export interface Lender {
  take(): Promise<SandboxProcess>;
  giveBack(child: SandboxProcess): void;
  isClosed(): boolean;
}

interface Agent {
  run: SandboxRun;
  setup: ReplSetup;
  host: Host;
}

/** Room beyond the output limit for the note on what was cut. A longer text is forged. */
const TEXT_ALLOWANCE = 2000;

const LOSS =
  "Python was restarted: `context` is as it was given, but this block's output and all " +
  "variables, functions, imports and files in /tmp are lost.";

const SESSION_LOSS = "Python was restarted, with the variables that the session had kept before " +
  "this block. All else is lost.";

export class SandboxRepl implements Repl {
  readonly #lender: Lender;
  readonly #agent: Agent;
  readonly #disposal = Promise.withResolvers<null>();
  /** A process that replaces a killed one starts from this. */
  #session: JsonText | undefined;
  #conversation: Conversation | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #disposed = false;

  constructor(lender: Lender, agent: Agent) {
    this.#lender = lender;
    this.#agent = agent;
    this.#session = agent.setup.session;
  }

  look(): Promise<string> {
    return this.#inTurn(async (conversation) =>
      JSON.parse((await conversation.order({ op: "look" })).final!)
    );
  }

  save(): Promise<JsonText | null> {
    return this.#inTurn(async (conversation) => {
      // Pickling runs the model's code too, and may crash or never end.
      const done = await conversation.order({ op: "save" }, this.#agent.run.limits.execTimeoutMs)
        .catch(() => this.#conversation = undefined);
      if (done?.final && this.#session) this.#session = done.final;
      return this.#session ?? null;
    });
  }

  execute(code: string): Promise<Execution> {
    return this.#inTurn(async (conversation) => {
      const timeoutMs = this.#agent.run.limits.execTimeoutMs;
      try {
        const { text, failed, final } = await conversation.order(
          { op: "execute", code },
          timeoutMs,
        );
        return { output: text, failed, final };
      } catch (error) {
        this.#conversation = undefined;
        this.#throwIfClosed();
        const cause = conversation.overran
          ? `TimeoutError: the block ran for more than ${timeoutMs / 1000} s and had to be killed.`
          : `The interpreter crashed: ${lastLine(error)}`;
        return {
          output: `${cause}\n${this.#session ? SESSION_LOSS : LOSS}`,
          failed: true,
          final: null,
        };
      }
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#disposed = true;
    this.#disposal.resolve(null);
    const conversation = this.#conversation;
    this.#conversation = undefined;
    if (conversation?.busy) conversation.child.kill();
    else if (conversation) this.#lender.giveBack(conversation.child);
    await this.#queue;
  }

  #inTurn<T>(work: (conversation: Conversation) => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      this.#throwIfClosed();
      const conversation = this.#conversation ?? await this.#open();
      this.#throwIfClosed();
      return work(conversation);
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #open(): Promise<Conversation> {
    const { run: { input, limits, kit }, setup, host } = this.#agent;
    const child = await this.#borrow();
    const conversation = new Conversation(
      child,
      withFileRequests(input, host),
      2 * limits.truncateLen + TEXT_ALLOWANCE,
    );
    this.#conversation = conversation;
    try {
      const { text, failed } = await conversation.order({
        op: "open",
        source: sourceOf(input, setup.context),
        seed: setup.seed,
        limits: {
          output: limits.truncateLen,
          seconds: limits.execTimeoutMs / 1000,
          memory: limits.maxMemoryMb * 2 ** 20,
          message: MAX_MESSAGE_BYTES,
        },
        kit,
        grant: setup.grant ?? null,
      });
      if (failed) throw new UsageError(`Cannot load the tools: ${text}`);
      if (this.#session) await conversation.order({ op: "restore", state: this.#session });
      return conversation;
    } catch (cause) {
      if (cause instanceof UsageError) throw cause;
      this.#conversation = undefined;
      this.#throwIfClosed();
      throw new SandboxError(`Cannot load the input into Python: ${lastLine(cause)}`, { cause });
    }
  }

  async #borrow(): Promise<SandboxProcess> {
    const { run, setup } = this.#agent;
    const taken = this.#lender.take().then((child) => {
      // The root agent lasts as long as the run, so its process needs no copy of the clean heap.
      const reusable = setup.context !== null;
      child.grant({
        ...grantedFiles(run.input),
        maxMemoryMb: run.limits.maxMemoryMb,
        reusable,
      });
      return child;
    });
    await Promise.race([taken, this.#disposal.promise]);
    if (this.#disposed) taken.then((child) => this.#lender.giveBack(child), () => {});
    this.#throwIfClosed();
    return taken;
  }

  #throwIfClosed(): void {
    if (this.#disposed || this.#lender.isClosed()) {
      throw new SandboxError("The sandbox has been closed");
    }
  }
}

/** Of what a dying process wrote, the last line names the cause. */
function lastLine(error: unknown): string {
  return messageOf(error).split("\n").at(-1) ?? "";
}
