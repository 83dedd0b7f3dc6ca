/**
 * A stand-in for every vendor's model, on 127.0.0.1. It records what it is asked, so that a check
 * can judge a client by its requests.
 * @module
 */

import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Answer, Completion, ModelRequest, Respond, Spend } from "./exchange.ts";
import { anthropic } from "./protocols/anthropic.ts";
import { chat } from "./protocols/chat.ts";
import { CODE_ASSIST_SETUP, codeAssist, gemini } from "./protocols/gemini.ts";
import type { Protocol, StreamEvent } from "./protocols/protocol.ts";
import { responses } from "./protocols/responses.ts";

const PROTOCOLS: Protocol[] = [anthropic, responses, chat, gemini, codeAssist];

/** What an answer is charged unless it says otherwise. */
const DEFAULT_SPEND: Spend = { input: 100, output: 10, cached: 0, reasoning: 0 };

interface HttpReply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export class Loopback implements AsyncDisposable {
  /** In order of arrival. */
  readonly requests: ModelRequest[] = [];
  /** What `respond` threw, or a request that could not be read. The client got a 400. */
  readonly errors: unknown[] = [];
  readonly #respond: Respond;
  readonly #server = createServer((incoming, outgoing) => this.#serve(incoming, outgoing));

  private constructor(respond: Respond) {
    this.#respond = respond;
  }

  static async start(respond: Respond): Promise<Loopback> {
    const loopback = new Loopback(respond);
    await once(loopback.#server.listen(0, "127.0.0.1"), "listening");
    return loopback;
  }

  /** The origin. Each protocol is known by the end of its path, so any prefix will do. */
  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const closed = once(this.#server.close(), "close");
    this.#server.closeAllConnections();
    await closed;
  }

  async #serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    outgoing.on("close", () => hangUp.abort());
    const reply = await this.#reply(incoming, hangUp.signal).catch((error) => {
      if (!hangUp.signal.aborted && incoming.readableEnded) this.errors.push(error);
      return json({ error: { message: String(error) } }, 400);
    });
    outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  }

  async #reply(incoming: IncomingMessage, signal: AbortSignal): Promise<HttpReply> {
    const { pathname } = new URL(incoming.url ?? "/", "http://127.0.0.1");
    const body = await text(incoming);
    const protocol = PROTOCOLS.find(({ path }) => path.test(pathname));
    if (!protocol || incoming.method !== "POST") {
      const setup = CODE_ASSIST_SETUP[pathname];
      return setup ? json(setup) : json({ error: { message: `No route for ${pathname}` } }, 404);
    }
    const request: ModelRequest = {
      protocol: protocol.name,
      ...protocol.read(JSON.parse(body) as never, pathname),
      headers: incoming.headers as Record<string, string>,
      body,
      bytes: Buffer.byteLength(body),
    };
    this.requests.push(request);
    return render(await this.#respond(request, signal), protocol, request);
  }
}

function render(answer: Answer, protocol: Protocol, request: ModelRequest): HttpReply {
  if (typeof answer === "string") return render({ text: answer }, protocol, request);
  if ("status" in answer) {
    const { status, body, headers = {} } = answer;
    return typeof body === "string" ? { status, body, headers } : json(body, status, headers);
  }
  const cut = "failure" in answer;
  const completion: Completion = {
    text: null,
    ...answer,
    usage: { ...DEFAULT_SPEND, ...(cut ? {} : answer.usage) },
  };
  if (!request.streamed) {
    const whole = json(protocol.plain(completion, request.model));
    return cut ? { ...whole, body: whole.body.slice(0, whole.body.length / 2) } : whole;
  }
  const { content, ending } = protocol.stream(completion, request.model);
  const body = (cut ? content : [...content, ...ending]).map(serverSentEvent).join("");
  const headers = { "content-type": "text/event-stream", ...cut ? {} : answer.headers };
  return { status: 200, headers, body };
}

function json(value: unknown, status = 200, extra: Record<string, string> = {}): HttpReply {
  const headers = { "content-type": "application/json", ...extra };
  return { status, headers, body: JSON.stringify(value) };
}

function serverSentEvent(event: StreamEvent): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}
