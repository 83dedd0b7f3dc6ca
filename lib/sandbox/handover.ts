/**
 * The host's end of python/handover.py: a large context goes from a parent to its child in pieces,
 * so that no process holds it as JSON too.
 * @module
 */

import { appendTo, type LongText } from "../core/long_text.ts";
import type { Host, ReplSetup } from "../core/repl.ts";
import { MAX_MESSAGE_BYTES } from "./protocol.ts";

/** Answers the requests for pieces, and passes on the rest. */
export function withPieces(host: Host, { context }: ReplSetup): Host {
  let sent: LongText = { length: 0, pieces: [] };
  return (request, signal) => {
    const { type, text, number, inPieces } = Object(request);
    if (type === "take_piece" && typeof context === "object") {
      const piece = new TextDecoder("utf-8", { ignoreBOM: true }).decode(context?.pieces[number]);
      return Promise.resolve(JSON.stringify(piece));
    }
    if (type === "give_piece") {
      if (number === 0) sent = { length: 0, pieces: [] };
      if (sent.length > MAX_MESSAGE_BYTES) throw new Error("that is too much to hand to a child");
      appendTo(sent, String(text));
      return Promise.resolve("null");
    }
    if (!inPieces) return host(request, signal);
    const whole = sent;
    sent = { length: 0, pieces: [] };
    return host({ ...Object(request), context: whole }, signal);
  };
}
