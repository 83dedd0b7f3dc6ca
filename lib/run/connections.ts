/**
 * Opens a run's ways to the outside: its models, and the hosts and servers that the user has added.
 * @module
 */

import type { Model } from "../core/model.ts";
import type { Tool } from "../core/run.ts";
import { createModel } from "../models/create.ts";
import type { Groups } from "../os/reaper.ts";
import type { Plan } from "./plan.ts";

export interface Connections extends AsyncDisposable {
  /** The primary model, and the sub-agent's if that is another. */
  models: Model[];
  tools: Map<string, Tool>;
}

export interface ConnectionServices extends Groups {
  notify(text: string): void;
  transcribe(name: string, text: string): void;
}

export async function openConnections(
  { primary, sub, servers, cwd, settings, userTools: { hosts } }: Plan,
  { folder, signal, notify, transcribe, ...groups }: ConnectionServices & {
    folder: string;
    signal: AbortSignal;
  },
): Promise<Connections> {
  await using opened = new AsyncDisposableStack();
  const transcript = settings.transcripts ? transcribe : undefined;
  const models: Model[] = [];
  for (const plan of sub ? [primary, sub] : [primary]) {
    models.push(opened.use(await createModel(plan, { folder, groups, notify, transcript })));
  }
  const tools = new Map<string, Tool>();
  const timeoutMs = settings.api_timeout_ms;
  if (hosts.length > 0) {
    tools.set("http", (await import("../tools/http.ts")).httpTool(hosts, timeoutMs));
  }
  for (const [name, server] of Object.entries(servers)) {
    const { connectMcpTool } = await import("../tools/mcp.ts");
    const tool = await connectMcpTool(name, server, { groups, cwd, timeoutMs, signal });
    tools.set(`mcp:${name}`, opened.use(tool));
  }
  return Object.assign(opened.move(), { models, tools });
}
