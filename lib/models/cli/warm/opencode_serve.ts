/**
 * `opencode serve`, on loopback behind a random password. A message's parts are put as
 * `opencode run` prints them, so that one preset reads both.
 * @module
 */

import { once } from "node:events";
import { type IncomingMessage, request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import { flatten } from "../messages.ts";
import { fill } from "../template.ts";
import { parseEvent, type Turn } from "../turn.ts";
import type { Variant } from "../plan.ts";
import type { Connection, Thread, Transport, WarmCli } from "./transport.ts";

interface Part {
  id: string;
  type: string;
  time?: { end?: number };
  state?: { status: string };
}

interface Properties {
  sessionID?: string;
  part?: Part;
  status?: { type: string };
  error?: unknown;
}

interface Answer {
  id?: string;
  info?: { error?: unknown };
  parts?: Part[];
}

type Listeners = Map<string | undefined, (properties: Properties) => void>;
type Call = (method: string, path: string, body?: object) => Promise<Answer>;

const USER = "opencode";

export const transport: Transport = {
  mode: {
    model_flag: null,
    system_prompt_file: null,
    env: { OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: "{{token}}" },
  },
  connect,
};

async function connect(cli: WarmCli): Promise<Connection> {
  const origin = await new Promise<string>((resolve) =>
    cli.listen((line) => {
      const [address] = line.match(/(?<=listening on )http:\/\/127\.0\.0\.1:\d+/) ?? [];
      if (address) resolve(address);
    })
  );
  // `fetch` would hand the password to a proxy that the environment names.
  async function send(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const headers = { "content-type": "application/json" };
    const options = { method, headers, auth: `${USER}:${cli.token}`, agent: false };
    const request = httpRequest(origin + path, options).on("error", () => {});
    const [response] = await once(request.end(body && JSON.stringify(body)), "response");
    if (response.statusCode < 400 || response.statusCode >= 500) return response;
    throw new Error(`${method} ${path} gave ${response.statusCode} ${await text(response)}`);
  }
  const call: Call = async (method, path, body) => {
    try {
      const answer = parseEvent(await text(await send(method, path, body))) ?? {};
      cli.record(answer);
      return answer;
    } catch (error) {
      // A broken connection is the first sign that the process has gone.
      if ((error as NodeJS.ErrnoException).code) cli.end();
      throw error;
    }
  };

  const listeners: Listeners = new Map();
  const parser = createParser({
    onEvent({ data }) {
      const event: { properties?: Properties } = parseEvent(data) ?? {};
      cli.record(event);
      listeners.get(event.properties?.sessionID)?.(event.properties!);
    },
  });
  (await send("GET", "/event")).setEncoding("utf8")
    .on("data", (chunk: string) => parser.feed(chunk))
    .on("error", () => {})
    .on("close", cli.end);

  return {
    async open(variant) {
      const { id } = await call("POST", "/session", { title: "rlm" });
      if (!id) throw new Error("it started no session");
      return threadOn(id, { call, listeners, settings: settingsOf(variant, cli) });
    },
  };
}

function settingsOf({ modelId = "", system, values }: Variant, { mode }: WarmCli): object {
  const [providerID, ...rest] = modelId.split("/");
  const model = { providerID, modelID: rest.join("/") };
  return { model, system, ...fill(mode.session, values) as object };
}

function threadOn(
  id: string,
  { call, listeners, settings }: { call: Call; listeners: Listeners; settings: object },
): Thread {
  const path = `/session/${id}`;
  /** A part comes as an event, and those of the last step again in the answer. */
  const seen = new Set<string>();
  let active: Turn | undefined;

  function readPart(part: Part): void {
    const isWhole = part.type === "tool"
      ? ["completed", "error"].includes(part.state?.status ?? "")
      : part.type.startsWith("step-") || part.time?.end;
    if (!isWhole || seen.has(part.id)) return;
    seen.add(part.id);
    const type = part.type === "tool" ? "tool_use" : part.type.replace("-", "_");
    active?.readEvent({ type, part });
  }

  listeners.set(id, ({ part, status, error }) => {
    if (part) readPart(part);
    else if (status?.type === "retry") active?.readEvent(status);
    else if (error) active?.readEvent({ type: "error", error });
  });

  return {
    async send(messages, turn) {
      active = turn;
      const parts = [{ type: "text", text: flatten(messages).toWellFormed() }];
      const answer = await call("POST", `${path}/message`, { ...settings, parts });
      answer.parts?.forEach(readPart);
      const error = answer.info ? answer.info.error : answer;
      if (error) turn.readEvent({ type: "error", error });
      active = undefined;
    },
    async close() {
      listeners.delete(id);
      if (active) await call("POST", `${path}/abort`);
      await call("DELETE", path);
    },
  };
}
