/**
 * One warm process: its start, the conversations that it holds, and its end.
 * @module
 */

import { basename } from "node:path";
import { setUp } from "../launch.ts";
import { newToken, quote } from "../../../core/secrets.ts";
import { type CliServices, RunningCli } from "../start.ts";
import { until } from "../until.ts";
import type { Variant } from "../plan.ts";
import type { Connection, Thread, Transport } from "./transport.ts";

/** A CLI that is silent for this long is taken not to speak the protocol. */
const HANDSHAKE_MS = 60_000;

/** The process went away after it had started well. */
export class ProcessGone extends Error {}

export class Server {
  /** Resolves when the process has gone and its folder is removed. */
  readonly ended: Promise<void>;
  /** Each hears the lines of stderr. */
  readonly stderrListeners: Set<(line: string) => void> = new Set();
  readonly #gone = new AbortController();
  readonly #connection = Promise.withResolvers<Connection>();
  #cli?: RunningCli;
  #connected = false;
  #retired = false;
  #live = 0;
  #opened = 0;

  constructor(
    readonly key: string,
    private readonly transport: Transport,
    variant: Variant,
    services: CliServices,
  ) {
    this.ended = this.#run(variant, services).catch((error) => this.#gone.abort(error));
    this.#connection.promise.catch(() => {});
  }

  get isAlive(): boolean {
    return !this.#gone.signal.aborted;
  }

  get isIdle(): boolean {
    return this.isAlive && this.#live === 0;
  }

  get hasRoom(): boolean {
    return this.isAlive && !this.#retired && !(this.transport.exclusive && this.#live > 0);
  }

  /** Takes its place at once, so that `hasRoom` is right before the thread has opened. */
  async open(variant: Variant): Promise<Thread> {
    this.#live++;
    if (++this.#opened === this.transport.maxThreads) this.#retired = true;
    const opening = this.#connection.promise.then((connection) => connection.open(variant));
    const thread = await this.#whileAlive(opening).catch((error) => {
      this.#leave();
      this.retire();
      throw error;
    });
    return {
      id: thread.id,
      send: (messages, turn) => {
        this.#cli?.beginCall();
        return this.#whileAlive(thread.send(messages, turn));
      },
      close: async () => {
        const closing = this.#whileAlive(thread.close());
        this.#leave();
        await closing.catch(() => this.retire());
      },
    };
  }

  /** It gets no new conversation, and ends with the last of those that it has. */
  retire(): void {
    this.#retired = true;
    if (this.#live === 0) this.end();
  }

  end(): Promise<void> {
    this.#gone.abort(new ProcessGone("its process has gone"));
    this.#cli?.process.end();
    return this.ended;
  }

  #leave(): void {
    if (--this.#live === 0 && this.#retired) this.end();
  }

  #whileAlive<T>(work: Promise<T>): Promise<T> {
    return until(work, this.#gone.signal);
  }

  async #run(variant: Variant, services: CliServices): Promise<void> {
    const token = newToken();
    const values = { ...variant.values, token };
    await using setup = await setUp({ ...variant, values }, services.folder);
    this.#gone.signal.throwIfAborted();
    const secrets = [token, ...variant.secrets];
    let listener = (_line: string): void => {};
    const launch = { ...setup, stdoutFile: undefined };
    const cli = this.#cli = new RunningCli({ ...variant, secrets }, launch, services, {
      readStdout: (line) => listener(line),
      readStderr: (line) => this.stderrListeners.forEach((hear) => hear(line)),
    });

    const { resolve, reject } = this.#connection;
    const timer = setTimeout(() => reject(new Error("it did not answer")), HANDSHAKE_MS);
    this.transport.connect({
      setup,
      token,
      mode: variant.preset.warm!,
      listen: (given) => listener = given,
      write: (message) => cli.process.write(`${JSON.stringify(message)}\n`),
      record: (event) => cli.record(event),
      end: () => void this.end(),
    }).then((connection) => {
      this.#connected = true;
      resolve(connection);
    }, reject);

    const exit = await cli.exited.finally(() => clearTimeout(timer));
    const stderr = quote(exit.stderr, secrets);
    const what = `${basename(variant.preset.command)} exited with ${exit.signal ?? exit.code}`;
    this.#gone.abort(
      new (this.#connected ? ProcessGone : Error)(stderr ? `${what}: ${stderr}` : what),
    );
  }
}
