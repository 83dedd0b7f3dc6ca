/**
 * Python's only way to the network: HTTP, to the hosts that the user named.
 * @module
 */

import { Buffer, isUtf8 } from "node:buffer";
import { z } from "zod";
import type { Tool } from "../core/run.ts";

const MAX_RESPONSE_BYTES = 32 * 2 ** 20;
const MAX_REDIRECTS = 10;
const DEFAULT_PORTS: Record<string, string> = { "http:": "80", "https:": "443" };

const requestSchema = z.object({
  url: z.string(),
  method: z.string(),
  headers: z.record(z.string(), z.string()),
  /** In base64. */
  body: z.string().nullable(),
});

export function httpTool(hosts: string[], timeoutMs: number): Tool {
  const allowed = new Set(hosts.map((host) => host.toLowerCase()));
  const check = (url: URL): URL => {
    const { protocol, hostname, port } = url;
    const isAllowed = allowed.has(hostname) ||
      allowed.has(`${hostname}:${port || DEFAULT_PORTS[protocol]}`);
    if (protocol in DEFAULT_PORTS && isAllowed) return url;
    throw new Error(
      `${protocol}//${url.host} may not be reached; --allow-hosts has ${hosts.join(", ")}`,
    );
  };

  return {
    async call(input, stop) {
      const request = requestSchema.parse(JSON.parse(input));
      const signal = AbortSignal.any([stop, AbortSignal.timeout(timeoutMs)]);
      let { method, headers } = request;
      let body = request.body === null ? null : Buffer.from(request.body, "base64");
      let url = check(new URL(request.url));
      for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
        const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
        const location = Math.floor(response.status / 100) === 3 &&
          response.headers.get("location");
        if (!location) return JSON.stringify(await describe(response));
        await response.body?.cancel();
        const next = check(new URL(location, url));
        // Any header may be a key, and belongs to the origin that it was written for.
        if (next.origin !== url.origin) headers = {};
        if (response.status < 307) [method, body] = ["GET", null];
        url = next;
      }
      throw new Error(`The request was redirected more than ${MAX_REDIRECTS} times`);
    },
  };
}

async function describe(response: Response): Promise<object> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new Error("The response is larger than 32 MB");
    chunks.push(chunk);
  }
  const content = Buffer.concat(chunks);
  const headers = new Headers(response.headers);
  // The response goes into the log, and a cookie is a key.
  headers.delete("set-cookie");
  return {
    status: response.status,
    headers: Object.fromEntries(headers),
    // As text, secrets in it can be found and kept out of the log.
    ...isUtf8(content) ? { text: content.toString() } : { base64: content.toString("base64") },
  };
}
