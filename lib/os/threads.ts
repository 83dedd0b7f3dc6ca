/**
 * Workers with fewer permissions than their parent, and calls between the two.
 * @module
 */

import { type BirpcReturn, createBirpc } from "birpc";
import { messageOf, Stop, UsageError } from "../core/errors.ts";
import { ModelError } from "../core/model.ts";

interface Port {
  postMessage(message: unknown): void;
  addEventListener(type: "message", listener: (event: MessageEvent) => void): void;
}

/** A permission that is not named is denied. */
export function startWorker(url: URL, permissions: Deno.PermissionOptionsObject): Worker {
  return new Worker(url, { type: "module", deno: { permissions } });
}

/** Offers `local` to the other end of `port`, and gives that end's functions. */
export function connect<Remote extends object, Local extends object>(
  port: Port,
  local: Local,
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    // `e` is where birpc puts what a call has thrown.
    post: (message) =>
      port.postMessage(message.e ? { ...message, e: errorToData(message.e) } : message),
    on: (receive) =>
      port.addEventListener("message", ({ data }) => {
        receive(data.e ? { ...data, e: errorFromData(data.e) } : data);
      }),
    timeout: -1,
  });
}

/** A worker's end of the port to its parent. */
export function parentPort(): Port {
  return self as unknown as Port;
}

/** A copy of an error would lose its type and its fields on the way to another thread. */
export function errorToData(error: unknown): object {
  return { ...error instanceof Error && error, message: messageOf(error) };
}

export function errorFromData(data: { name?: string }): Error {
  const Type = [UsageError, Stop, ModelError].find(({ name }) => name === data.name) ?? Error;
  return Object.setPrototypeOf(Object.assign(new Error(), data), Type.prototype);
}
