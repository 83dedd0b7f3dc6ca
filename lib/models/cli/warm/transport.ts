/**
 * What a protocol must offer to keep a CLI running between calls. A transport only carries
 * messages: it feeds the turn events that the preset knows how to read.
 * @module
 */

import type { Mode, WarmMode } from "../../../config/cli_agent.ts";
import type { Message } from "../../../core/model.ts";
import type { Setup } from "../launch.ts";
import type { Turn } from "../turn.ts";
import type { Variant } from "../plan.ts";

export interface Transport {
  /** A process holds one conversation at a time. */
  exclusive?: boolean;
  /** The CLI does not free ended conversations, so its process is replaced after this many. */
  maxThreads?: number;
  /** What the protocol changes in any preset. */
  mode?: Mode;
  /** Rejects if the CLI does not speak the protocol. */
  connect(cli: WarmCli): Promise<Connection>;
}

/** The running CLI. */
export interface WarmCli {
  setup: Setup;
  mode: WarmMode;
  /** The secret that the preset knows as `{{token}}`. */
  token: string;
  /** Sets the listener for the lines of stdout. */
  listen(listener: (line: string) => void): void;
  /** Sends one line of JSON. */
  write(message: unknown): void;
  /** Adds to the transcript an event that did not come on stdout. */
  record(event: object): void;
  end(): void;
}

export interface Connection {
  /** Starts an empty conversation. */
  open(variant: Variant): Promise<Thread>;
}

export interface Thread {
  /** The lines of stderr that hold it are read as part of this thread's turn. */
  id?: string;
  /**
   * Resolves when the turn is over, however it went. Only a thread's first call can have several
   * messages. Rejects if the CLI does not answer as the protocol says.
   */
  send(messages: readonly Message[], turn: Turn): Promise<void>;
  /** Also cancels a turn that is under way. */
  close(): Promise<void>;
}
