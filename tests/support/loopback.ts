// The loopback model, with scripts that may also answer `{ failure, retryAfterSeconds }`.
import { Loopback as Server } from "../../lib/loopback/server.ts";
import { refusalOf } from "./refusals.ts";

export const Loopback = {
  start: (respond) =>
    Server.start(async (request, signal) => {
      const answer = await respond(request, signal);
      return answer?.failure && answer.failure !== "cut_stream"
        ? refusalOf(answer, request)
        : answer;
    }),
};

/** An answer that never comes. */
export function hang(signal) {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}
