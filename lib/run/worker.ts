/**
 * The run worker: the loop, the model back ends and the tools, in a thread that may start only the
 * programs in the plan.
 * @module
 */

import { messageOf } from "../core/errors.ts";
import { emitterFor } from "../core/events.ts";
import type { Host, Sandboxes } from "../core/repl.ts";
import type { Tool, Tools } from "../core/run.ts";
import { solve } from "../core/loop/tree.ts";
import { createModel } from "../models/create.ts";
import type { Groups } from "../os/reaper.ts";
import { connect, parentPort } from "../os/threads.ts";
import type { LauncherApi, WorkerApi } from "./bridge.ts";
import type { Plan } from "./plan.ts";

const aborter = new AbortController();
const { signal } = aborter;
const hosts = new Map<number, Host>();
let replCount = 0;

const api: WorkerApi = {
  async run({ plan, place, task, replay, folder }) {
    const { settings, schema } = plan;
    const observe = launcher.observe.asEvent;
    const emit = emitterFor(place, observe);
    const services = {
      folder,
      groups,
      notify: (text: string) => emit({ event_type: "notice", text }),
      transcript: settings.transcripts ? launcher.transcribe.asEvent : undefined,
    };
    await using opened = new AsyncDisposableStack();
    const primary = opened.use(await createModel(plan.primary, services));
    const sub = plan.sub ? opened.use(await createModel(plan.sub, services)) : primary;
    const tools = await openTools(plan, opened);
    return await solve(
      { place, task, schema, tools, signal },
      { settings, primary, sub, sandboxes, replay, observe },
    );
  },
  abort: () => aborter.abort(new Error("The run was ended")),
  async host(id, request) {
    const host = hosts.get(id);
    if (!host) throw new Error("The agent ended");
    // Some errors lose their message when they are cloned for the launcher.
    return await host(request).catch((error) => Promise.reject(new Error(messageOf(error))));
  },
};

const launcher = connect<LauncherApi, WorkerApi>(parentPort(), api);
const groups: Groups = { watch: launcher.watchGroup.asEvent, end: launcher.endGroup };

const sandboxes: Sandboxes = {
  open(setup, host) {
    const id = replCount++;
    hosts.set(id, host);
    launcher.openRepl.asEvent(id, setup);
    return {
      look: () => launcher.look(id),
      execute: (code) => launcher.execute(id, code),
      [Symbol.asyncDispose]() {
        hosts.delete(id);
        return launcher.closeRepl(id);
      },
    };
  },
};

async function openTools(plan: Plan, opened: AsyncDisposableStack): Promise<Tools> {
  const { kit, servers, cwd, settings: { api_timeout_ms: timeoutMs } } = plan;
  const tools = new Map<string, Tool>();
  for (const name of Object.keys(kit.functions)) {
    tools.set(`function:${name}`, { call: (input) => launcher.callFunction(name, input) });
  }
  if (kit.hosts.length > 0) {
    tools.set("http", (await import("../tools/http.ts")).httpTool(kit.hosts, timeoutMs));
  }
  for (const [name, server] of Object.entries(servers)) {
    const { connectMcpTool } = await import("../tools/mcp.ts");
    const tool = await connectMcpTool(name, server, { groups, cwd, timeoutMs, signal });
    tools.set(`mcp:${name}`, opened.use(tool));
  }
  return tools;
}
