/**
 * One agent's REPL. It borrows a process on first use, and another if that one has to be killed. A child
 * that waits for its model keeps only its state, and gives the process back.
 * @module
 */

import { messageOf, SandboxError, UsageError } from "../core/errors.ts";
import { Mask } from "../core/mask.ts";
import type { OutputSink } from "../core/output.ts";
import type {
  Execution,
  Host,
  JsonText,
  Look,
  ReplSetup,
  SavingRepl,
  UserTools,
} from "../core/repl.ts";
import type { Input } from "../files/input.ts";
import { Conversation } from "./conversation.ts";
import { withPieces } from "./handover.ts";
import { accessTo, sourceOf } from "./inputs.ts";
import type { SandboxProcess } from "./process.ts";
import { type Done, MAX_MESSAGE_BYTES, type Order, type ReplState } from "./protocol.ts";

export interface SandboxRun {
  input: Input;
  userTools: UserTools;
  output: OutputSink;
  limits: { execTimeoutMs: number; maxMemoryMb: number; truncateLen: number };
}

export interface ProcessPool {
  take(depth: number): Promise<SandboxProcess>;
  giveBack(process: SandboxProcess): void;
  isClosed(): boolean;
}

interface ReplOptions {
  run: SandboxRun;
  setup: ReplSetup;
  host: Host;
}

/** Room beyond the output limit for the note on what was cut. A longer text is forged. */
const TEXT_ALLOWANCE = 2000;
const MAX_WARNINGS = 10;
/** Longer than the gap between two blocks of one reply, and far shorter than a model's turn. */
const RELEASE_AFTER_MS = 25;
/** Loading a large input is not the model's doing, so a short limit on blocks does not bind it. */
const MIN_LOADING_MS = 60_000;
/** The name itself, or a way to reach a variable without naming it. */
const MAY_TOUCH_CONTEXT = /context\b|\b(globals|locals|vars|dir|eval|exec|__main__)\b/;

export class SandboxRepl implements SavingRepl {
  readonly #pool: ProcessPool;
  readonly #options: ReplOptions;
  readonly #disposal = Promise.withResolvers<null>();
  /** A process that replaces a killed one starts from this. */
  #saved: JsonText | undefined;
  #blocksSinceSave = 0;
  #conversation: Conversation | undefined;
  /** Set while the conversation has no process. */
  #state: ReplState | undefined;
  #release: ReturnType<typeof setTimeout> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #disposed = false;

  constructor(pool: ProcessPool, options: ReplOptions) {
    this.#pool = pool;
    this.#options = options;
    this.#saved = options.setup.saved;
  }

  look(): Promise<Look> {
    return this.#inTurn(async (conversation) => {
      const { final } = await this.#load(conversation, { op: "look" });
      return { text: JSON.parse(final!) };
    });
  }

  save(): ReturnType<SavingRepl["save"]> {
    return this.#inTurn(async (conversation) => {
      try {
        // Pickling runs the model's code too, and may crash or never end.
        this.#saved = (await this.#load(conversation, { op: "save" })).final!;
        this.#blocksSinceSave = 0;
        return { saved: this.#saved };
      } catch {
        this.#throwIfClosed();
        const cause = "Saving the session crashed Python, perhaps on a value nested very deeply.";
        return { loss: `${cause} ${this.#describeRestart()}` };
      }
    });
  }

  execute(code: string, watched: string[] = []): Promise<Execution> {
    return this.#inTurn(async (conversation) => {
      const timeoutMs = this.#options.run.limits.execTimeoutMs;
      this.#blocksSinceSave++;
      const loaded = await this.#loadContextFor(code, conversation);
      try {
        const done = await this.#order(conversation, { op: "execute", code, watched }, timeoutMs);
        await conversation.collectFiles(done.final !== null, timeoutMs + MIN_LOADING_MS);
        if (done.final === null) this.#releaseSoon(conversation);
        return {
          output: done.text,
          failed: done.failed,
          final: done.final,
          note: done.note?.slice(0, TEXT_ALLOWANCE) || undefined,
          despite: done.despite?.slice(0, TEXT_ALLOWANCE) || undefined,
          warnings: [...loaded, ...done.warnings].slice(0, MAX_WARNINGS)
            .map((text) => text.slice(0, TEXT_ALLOWANCE)),
          watched: done.watched,
          lost: conversation.overran ? "step" : undefined,
        };
      } catch (error) {
        this.#conversation = undefined;
        this.#throwIfClosed();
        const cause = conversation.overran
          ? `TimeoutError: the block ran for more than ${timeoutMs / 1000} s and had to be killed.`
          : `The interpreter crashed: ${lastLine(error)}`;
        const output = `${cause}\n${this.#describeRestart()}`;
        return { output, failed: true, final: null, lost: "agent" };
      }
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#disposed = true;
    this.#disposal.resolve(null);
    const conversation = this.#conversation;
    this.#conversation = undefined;
    conversation?.cancel();
    clearTimeout(this.#release);
    if (conversation?.busy) conversation.process.kill();
    else if (conversation && !this.#state) this.#pool.giveBack(conversation.process);
    await this.#queue;
  }

  #releaseSoon(conversation: Conversation): void {
    if (this.#options.setup.context === null || this.#disposed) return;
    this.#release = setTimeout(() => {
      this.#queue = this.#queue.then(() => this.#giveUpProcess(conversation));
    }, RELEASE_AFTER_MS);
  }

  /** An agent with much data, or with files of its own, keeps its process. */
  async #giveUpProcess(conversation: Conversation): Promise<void> {
    if (this.#conversation !== conversation || this.#state) return;
    const { process } = conversation;
    conversation.busy = true;
    process.direct({ op: "save" });
    // The next block reports a process that has died.
    const message = await process.receive().catch(() => null);
    conversation.busy = false;
    if (message?.type !== "saved" || !message.state || this.#disposed) return;
    this.#state = message.state;
    this.#pool.giveBack(process);
  }

  async #resume(conversation: Conversation, state: ReplState): Promise<void> {
    conversation.process = await this.#borrow();
    conversation.process.direct({ op: "resume", state });
    this.#state = undefined;
  }

  /** A big file is loaded only now, and not in the block's own time. Gives any warnings. */
  async #loadContextFor(code: string, conversation: Conversation): Promise<string[]> {
    const { run: { input }, setup } = this.#options;
    if (input.kind !== "file" || setup.context !== null || !MAY_TOUCH_CONTEXT.test(code)) return [];
    return (await this.#load(conversation, { op: "load" })).warnings;
  }

  #describeRestart(): string {
    const blocks = this.#blocksSinceSave;
    this.#blocksSinceSave = 0;
    return this.#saved
      ? "Python was restarted with the variables that the session had saved. All that was done in " +
        `${
          blocks > 1 ? `the last ${blocks} blocks` : "this block"
        } is lost. Files under /output are as they were before this block.`
      : "Python was restarted: `context` is as it was given, but this block's output and all " +
        "variables, functions and imports are lost, as are the files that it wrote and those in /tmp.";
  }

  /** If it rejects, the process has gone, and the next order starts another. */
  async #order(conversation: Conversation, order: Order, timeoutMs: number): Promise<Done> {
    try {
      return await conversation.order(order, timeoutMs);
    } catch (error) {
      this.#conversation = undefined;
      throw error;
    }
  }

  /** Sends an order that is not a block of code, under the time limit for loading. */
  async #load(conversation: Conversation, order: Order): Promise<Done> {
    const timeoutMs = Math.max(this.#options.run.limits.execTimeoutMs, MIN_LOADING_MS);
    const tooSlow = `it took more than ${timeoutMs / 1000} s (--exec-timeout-ms)`;
    try {
      const done = await this.#order(conversation, order, timeoutMs);
      return done.failed && conversation.overran ? { ...done, text: tooSlow } : done;
    } catch (cause) {
      this.#throwIfClosed();
      const reason = conversation.overran ? tooSlow : lastLine(cause);
      throw new SandboxError(`Cannot load the input into Python: ${reason}`, { cause });
    }
  }

  #inTurn<T>(work: (conversation: Conversation) => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      this.#throwIfClosed();
      clearTimeout(this.#release);
      const conversation = this.#conversation ?? await this.#open();
      if (this.#state) await this.#resume(conversation, this.#state);
      this.#throwIfClosed();
      return work(conversation);
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #open(): Promise<Conversation> {
    const { run: { input, limits, userTools, output }, setup, host } = this.#options;
    const maxText = 2 * limits.truncateLen + TEXT_ALLOWANCE;
    const conversation = this.#conversation = new Conversation(
      await this.#borrow(),
      withPieces(host, setup),
      maxText,
      setup.context === null ? output : undefined,
    );
    const { text, failed } = await this.#load(conversation, {
      op: "open",
      source: sourceOf(input, setup.context),
      seed: setup.seed,
      limits: {
        output: limits.truncateLen,
        seconds: limits.execTimeoutMs / 1000,
        memory: limits.maxMemoryMb * 2 ** 20,
        message: MAX_MESSAGE_BYTES,
      },
      user_tools: userTools,
      share: setup.share ?? null,
      masks: [...new Mask(userTools.env).marks],
    });
    if (failed) throw new UsageError(`Cannot load the tools: ${text}`);
    if (this.#saved) {
      const { functions } = JSON.parse(this.#saved);
      await this.#loadContextFor(JSON.stringify(functions).replaceAll("\\n", " "), conversation);
      await this.#load(conversation, { op: "restore", state: this.#saved });
    }
    return conversation;
  }

  async #borrow(): Promise<SandboxProcess> {
    const { run, setup } = this.#options;
    const taken = this.#pool.take(setup.depth).then((process) => {
      // The root agent lasts as long as the run, so its process needs no copy of the clean heap.
      const reusable = setup.context !== null;
      const output = reusable ? undefined : run.output.rollBack();
      process.allow({
        ...accessTo(run.input),
        maxMemoryMb: run.limits.maxMemoryMb,
        reusable,
        output,
      });
      return process;
    });
    await Promise.race([taken, this.#disposal.promise]);
    if (this.#disposed) taken.then((process) => this.#pool.giveBack(process), () => {});
    this.#throwIfClosed();
    return taken;
  }

  #throwIfClosed(): void {
    if (this.#disposed || this.#pool.isClosed()) {
      throw new SandboxError("The sandbox has been closed");
    }
  }
}

/** Of what a dying process wrote, the last line names the cause. */
function lastLine(error: unknown): string {
  return messageOf(error).split("\n").at(-1) ?? "";
}
