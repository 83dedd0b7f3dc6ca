/**
 * The MCP server through which one CLI runs code: on loopback, at a random port, behind a token.
 * @module
 */

import { timingSafeEqual } from "node:crypto";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import manifest from "../../../deno.json" with { type: "json" };
import { newToken } from "../../core/secrets.ts";

/** Each tool has one text parameter, and stands for some Python. */
const TOOLS = [
  {
    name: "repl",
    description: "Runs Python in the REPL, and returns what it prints.",
    parameter: "code",
    python: (code: string) => code,
  },
  {
    name: "finish",
    description: "Ends the task. The answer is the value of a Python expression, such as a " +
      "variable of the REPL or a quoted string.",
    parameter: "expression",
    // A comment would swallow the bracket.
    python: (value: string) => `FINAL(${value.includes("#") ? `${value}\n` : value})`,
  },
];

export class ToolServer implements AsyncDisposable {
  readonly token: string = newToken();
  /** The CLI has asked what tools there are. */
  listed = false;
  readonly #handler = createMcpHandler(() => this.#newServer(), { responseMode: "sse" });
  readonly #closing = new AbortController();
  readonly #http = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: this.#closing.signal, onListen() {} },
    ({ url, method, headers, body }) =>
      this.#admits(headers)
        // Deno prints a warning when the SDK reads the signal of the original request.
        ? this.#handler.fetch(new Request(url, { method, headers, body }))
        : new Response(null, { status: 401 }),
  );

  /** `run` gives the text that the model sees. */
  constructor(private readonly run: (code: string) => Promise<string>) {}

  get url(): string {
    return `http://127.0.0.1:${this.#http.addr.port}/mcp`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#handler.close();
    this.#closing.abort();
  }

  #admits(headers: Headers): boolean {
    const encoder = new TextEncoder();
    const given = encoder.encode(headers.get("authorization") ?? "");
    const wanted = encoder.encode(`Bearer ${this.token}`);
    return given.length === wanted.length && timingSafeEqual(given, wanted);
  }

  #newServer(): Server {
    const server = new Server({ name: "rlm", version: manifest.version }, {
      capabilities: { tools: {} },
    });
    server.setRequestHandler("tools/list", () => {
      this.listed = true;
      const tools = TOOLS.map(({ name, description, parameter }) => ({
        name,
        description,
        inputSchema: {
          type: "object" as const,
          properties: { [parameter]: { type: "string" } },
          required: [parameter],
        },
      }));
      return { tools };
    });
    server.setRequestHandler("tools/call", async ({ params }) => {
      const tool = TOOLS.find(({ name }) => name === params.name);
      const argument = tool && params.arguments?.[tool.parameter];
      if (!tool || typeof argument !== "string") {
        const text = "Call repl(code) or finish(expression), with a string.";
        return { content: [{ type: "text", text }], isError: true };
      }
      return { content: [{ type: "text", text: await this.run(tool.python(argument)) }] };
    });
    return server;
  }
}
