/**
 * The run worker: the loop, the model back ends and the tools, in a thread that may start only the
 * programs in the plan.
 * @module
 */

import { ItemStore } from "../cache/items.ts";
import { solve } from "../core/loop/tree.ts";
import type { Model } from "../core/model.ts";
import type { Host, Sandboxes } from "../core/repl.ts";
import type { FileServices, Tool, Tools } from "../core/run.ts";
import { createModel } from "../models/create.ts";
import { CancellableCalls, CancellableWork } from "../os/cancellation.ts";
import type { Groups } from "../os/reaper.ts";
import { connect, parentPort } from "../os/threads.ts";
import type { Job, LauncherApi, WorkerApi } from "./bridge.ts";
import type { Plan } from "./plan.ts";

interface Resources {
  primary: Model;
  sub: Model;
  tools: Tools;
}

const opened = new AsyncDisposableStack();
let resources: Resources | undefined;
let aborter = new AbortController();
const repls = new Map<number, { host: Host; requests: CancellableWork }>();
let replCount = 0;

const api: WorkerApi = {
  async solve(job) {
    const { plan: { settings, schema }, place, task, traits, ledger } = job;
    const { signal } = aborter = new AbortController();
    const { primary, sub, tools } = resources ??= await openResources(job, signal);
    using cache = job.cache && new ItemStore(job.cache);
    const { approve, observe } = launcher;
    return await solve(
      { place, task, schema, tools, traits, signal },
      {
        settings,
        primary,
        sub,
        sandboxes,
        files,
        ledger,
        cache,
        approve,
        observe: observe.asEvent,
      },
    );
  },
  abort: () => aborter.abort(new Error("The run was ended")),
  close: () => opened.disposeAsync(),
  async host(id, call, request) {
    const repl = repls.get(id);
    if (!repl) throw new Error("The agent ended");
    return await repl.requests.run(call, (signal) => repl.host(request, signal));
  },
  cancelRequests: (id, calls) => repls.get(id)?.requests.cancel(calls),
};

const launcher = connect<LauncherApi, WorkerApi>(parentPort(), api);
const groups: Groups = { watch: launcher.watchGroup.asEvent, end: launcher.endGroup };

const fileCalls = new CancellableCalls(launcher.cancelFileCalls.asEvent);
const files = new Proxy({} as FileServices, {
  get: (_, service: keyof FileServices) => (request: unknown, signal: AbortSignal) =>
    fileCalls.make(signal, (call) => launcher.useFiles(call, service, request)),
});

const sandboxes: Sandboxes = {
  open(setup, host) {
    const id = replCount++;
    repls.set(id, { host, requests: new CancellableWork() });
    launcher.openRepl.asEvent(id, setup);
    return {
      look: () => launcher.look(id),
      execute: (code) => launcher.execute(id, code),
      [Symbol.asyncDispose]() {
        repls.get(id)?.requests.cancel();
        repls.delete(id);
        return launcher.closeRepl(id);
      },
    };
  },
};

async function openResources({ plan, folder }: Job, signal: AbortSignal): Promise<Resources> {
  const services = {
    folder,
    groups,
    notify: launcher.notify.asEvent,
    transcript: plan.settings.transcripts ? launcher.transcribe.asEvent : undefined,
  };
  const primary = opened.use(await createModel(plan.primary, services));
  const sub = plan.sub ? opened.use(await createModel(plan.sub, services)) : primary;
  return { primary, sub, tools: await openTools(plan, signal) };
}

async function openTools(plan: Plan, signal: AbortSignal): Promise<Tools> {
  const { userTools: { functions, hosts }, servers, cwd } = plan;
  const timeoutMs = plan.settings.api_timeout_ms;
  const tools = new Map<string, Tool>();
  for (const name of Object.keys(functions)) {
    tools.set(`function:${name}`, { call: (input) => launcher.callFunction(name, input) });
  }
  if (hosts.length > 0) {
    tools.set("http", (await import("../tools/http.ts")).httpTool(hosts, timeoutMs));
  }
  for (const [name, server] of Object.entries(servers)) {
    const { connectMcpTool } = await import("../tools/mcp.ts");
    const tool = await connectMcpTool(name, server, { groups, cwd, timeoutMs, signal });
    tools.set(`mcp:${name}`, opened.use(tool));
  }
  return tools;
}
