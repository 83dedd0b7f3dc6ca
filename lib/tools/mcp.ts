/**
 * One of the user's MCP servers, as a tool of the REPL.
 * @module
 */

import {
  Client,
  deserializeMessage,
  serializeMessage,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { z } from "zod";
import manifest from "../../deno.json" with { type: "json" };
import type { McpServerSettings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import { parseExactly } from "../core/json.ts";
import type { Tool } from "../core/run.ts";
import { quote, secretsIn } from "../core/secrets.ts";
import { excerpt } from "../core/text.ts";
import { byLine } from "../os/lines.ts";
import { Process } from "../os/process.ts";
import type { Groups } from "../os/reaper.ts";

export interface McpServices {
  groups: Groups;
  cwd: string;
  timeoutMs: number;
  signal: AbortSignal;
}

const SUMMARY_LENGTH = 1000;

const requestSchema = z.discriminatedUnion("op", [
  z.object({
    op: z.literal("call"),
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()),
  }),
  z.object({ op: z.literal("read"), uri: z.string() }),
  z.object({ op: z.enum(["tools", "resources", "templates"]) }),
]);

export async function connectMcpTool(
  name: string,
  server: McpServerSettings,
  services: McpServices,
): Promise<Tool & AsyncDisposable> {
  const client = new Client({ name: "fast-rlm", version: manifest.version });
  const secrets = secretsIn(server);
  let stderr = "";
  const failure = (action: string, error: unknown): Error =>
    new Error(
      `${action} MCP server "${name}": ${quote(`${messageOf(error)}\n${stderr}`, secrets)}`,
    );
  const transport = "url" in server
    ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit: server })
    : stdioTransport(server, services, (tail) => stderr = tail);

  async function serve(input: string, signal: AbortSignal): Promise<unknown> {
    const request = requestSchema.parse(parseExactly(input));
    const options = { signal, timeout: services.timeoutMs };
    const offers = client.getServerCapabilities() ?? {};
    switch (request.op) {
      case "tools":
        return offers.tools ? (await client.listTools({}, options)).tools : [];
      case "resources":
        return offers.resources ? (await client.listResources({}, options)).resources : [];
      case "templates":
        if (!offers.resources) return [];
        return (await client.listResourceTemplates({}, options)).resourceTemplates;
      case "read":
        return textOf((await client.readResource({ uri: request.uri }, options)).contents);
      case "call": {
        const { op: _, ...call } = request;
        const result = await client.callTool(call, options);
        if (result.isError) throw new Error(String(textOf(result.content)));
        return result.structuredContent ?? textOf(result.content);
      }
    }
  }

  try {
    await client.connect(transport, { signal: services.signal });
    const tools = await serve('{"op":"tools"}', services.signal) as { name: string }[];
    return {
      summary: excerpt(`- ${name}: ${tools.map((tool) => tool.name).join(", ")}`, SUMMARY_LENGTH),
      call: (input, signal) =>
        serve(input, signal).then(JSON.stringify, (error) => {
          throw failure("From the", error);
        }),
      [Symbol.asyncDispose]: () => client.close(),
    };
  } catch (error) {
    await client.close();
    throw failure("Cannot connect to the", error);
  }
}

/** The SDK's own would leave the server outside the process groups that a run cleans up. */
function stdioTransport(
  { command, args, env }: Extract<McpServerSettings, { command: string }>,
  { groups, cwd }: McpServices,
  onExit: (stderr: string) => void,
): Transport {
  const launch = { program: command, args, cwd, env: { ...getDefaultEnvironment(), ...env } };
  let process: Process;
  const transport: Transport = {
    start() {
      const stdout = byLine((line) => {
        let message;
        try {
          message = deserializeMessage(line);
        } catch {
          // Servers print their own logs here too, as text or as JSON.
          return;
        }
        transport.onmessage?.(message);
      });
      process = new Process(launch, groups, { stdout });
      process.exited.then(({ stderr }) => (onExit(stderr), transport.onclose?.()));
      return Promise.resolve();
    },
    send: (message) => Promise.resolve(process.write(serializeMessage(message))),
    close: async () => await process?.end(),
  };
  return transport;
}

/** All text as one string; anything else as the list of parts. */
function textOf(parts: object[]): unknown {
  return parts.every((part) => "text" in part) ? parts.map(({ text }) => text).join("\n") : parts;
}
