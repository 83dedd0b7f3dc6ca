/**
 * The host's end of repl/handover.py: a large context goes from a parent to its child in pieces,
 * so that no process holds it as JSON too.
 * @module
 */

import { lengthOf } from "../core/operations/keys.ts";
import type { Host, ReplSetup } from "../core/repl.ts";
import { MAX_MESSAGE_BYTES } from "./protocol.ts";

/** Answers the requests for pieces, and passes on the rest. */
export function withPieces(host: Host, { context }: ReplSetup): Host {
  let sent: string[] = [];
  return (request, ...rest) => {
    const { type, text, number, inPieces } = Object(request);
    if (type === "take_piece") return Promise.resolve(JSON.stringify(context?.[number] ?? ""));
    if (type === "give_piece") {
      if (number === 0) sent = [];
      if (lengthOf(sent) > MAX_MESSAGE_BYTES) {
        throw new Error("that is too much to hand to a child");
      }
      sent.push(String(text));
      return Promise.resolve("null");
    }
    return host(inPieces ? { ...Object(request), context: sent.splice(0) } : request, ...rest);
  };
}
