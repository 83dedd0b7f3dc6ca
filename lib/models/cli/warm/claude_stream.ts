/**
 * Claude Code's stream-json. A process holds one conversation, and is rewound for the next.
 * @module
 */

import { flatten, inTemplate } from "../messages.ts";
import { parseEvent, type Turn } from "../turn.ts";
import { Requests } from "./requests.ts";
import type { Connection, Transport, WarmCli } from "./transport.ts";

interface ControlResponse {
  request_id: string;
  error?: string;
  response?: { rewound?: boolean };
}

interface Event {
  type?: string;
  response?: ControlResponse;
  total_cost_usd?: number;
}

export const transport: Transport = { exclusive: true, connect };

async function connect(cli: WarmCli): Promise<Connection> {
  const requests = new Requests<ControlResponse>();
  const control = (request: object) =>
    requests.ask((request_id) => cli.write({ type: "control_request", request_id, request }));
  let active: { turn: Turn; end(): void } | undefined;
  /** The ids of the user's messages in the process. */
  let sent: string[] = [];
  let costSoFar = 0;
  /** claude reports on the plan's allowance only when that changes, so each turn gets the latest. */
  let allowance: Event = {};

  cli.listen((line) => {
    const event = parseEvent(line) as Event | undefined;
    if (event?.type === "control_response" && event.response) {
      return requests.answer(event.response.request_id, event.response);
    }
    if (event?.type === "rate_limit_event") allowance = event;
    if (event?.type !== "result") return active?.turn.readStdout(line);
    active?.turn.readEvent(allowance);
    // The cost is the process's own, across rewinds.
    const total = event.total_cost_usd ?? costSoFar;
    active?.turn.readEvent({ ...event, total_cost_usd: total - costSoFar });
    costSoFar = total;
    active?.end();
    active = undefined;
  });

  async function rewind(): Promise<void> {
    const { response, error } = await control({
      subtype: "rewind_conversation",
      target_message_uuid: sent[0],
      last_seen_user_message_uuid: sent.at(-1),
    });
    if (!response?.rewound) {
      throw new Error(`it did not rewind: ${error ?? JSON.stringify(response)}`);
    }
    sent = [];
  }

  // With no turn under way this does nothing, but any answer shows that the channel works.
  await control({ subtype: "interrupt" });
  return {
    async open({ preset }) {
      if (sent.length > 0) await rewind();
      return {
        send: (messages, turn) =>
          new Promise((end) => {
            active = { turn, end };
            const uuid = crypto.randomUUID();
            sent.push(uuid);
            cli.write({
              ...inTemplate(preset, flatten(messages), messages.at(-1)!.images) as object,
              uuid,
            });
          }),
        close: () => Promise.resolve(active && cli.end()),
      };
    },
  };
}
