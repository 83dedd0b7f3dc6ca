/**
 * One sandbox process, as the host sees it.
 * @module
 */

import { messageOf, SandboxError } from "../core/errors.ts";
import { OwnProcess } from "../os/own_process.ts";
import {
  type Access,
  LEAVE,
  MAX_MESSAGE_BYTES,
  type Message,
  type Order,
  parseMessage,
  type ProcessOrder,
  type Wake,
} from "./protocol.ts";

export class SandboxProcess extends OwnProcess {
  #hasAccess = false;

  constructor() {
    super("sandbox/inside", MAX_MESSAGE_BYTES);
  }

  /** Only the first call counts. */
  allow(access: Access): void {
    if (!this.#hasAccess) this.sendLine(JSON.stringify(access));
    this.#hasAccess = true;
  }

  send(message: Order | Wake): void {
    this.sendLine(JSON.stringify(message));
  }

  direct(order: ProcessOrder): void {
    this.sendLine(`${LEAVE}\n${JSON.stringify(order)}`);
  }

  /** Rejects, with the process ended, if it dies or sends anything but a message. */
  receive(): Promise<Message> {
    return this.receiveLine().then(parseMessage).catch((error) => {
      this.kill();
      throw new SandboxError(messageOf(error));
    });
  }
}
