/**
 * The run worker: the loop and the model back ends, in a thread that may start only the selected
 * agents' programs.
 * @module
 */

import { Stop } from "../core/errors.ts";
import { emitterFor } from "../core/events.ts";
import type { Host, Sandboxes } from "../core/repl.ts";
import { solve } from "../core/tree.ts";
import { createModel } from "../models/create.ts";
import { connect, parentPort } from "../os/threads.ts";
import type { LauncherApi, WorkerApi } from "./bridge.ts";

const aborter = new AbortController();
const hosts = new Map<number, Host>();
let replCount = 0;

const api: WorkerApi = {
  async run({ task, schema, settings, ...plan }, place, folder) {
    const observe = launcher.observe.asEvent;
    const emit = emitterFor(place, observe);
    const services = {
      folder,
      groups: { watch: launcher.watchGroup.asEvent, end: launcher.endGroup },
      notify: (text: string) => emit({ event_type: "notice", text }),
    };
    await using primary = await createModel(plan.primary, services);
    await using sub = plan.sub && await createModel(plan.sub, services);
    return await solve(
      { place, task, schema, signal: aborter.signal },
      { settings, primary, sub: sub ?? primary, sandboxes, observe },
    );
  },
  abort: ({ status, error }) => aborter.abort(new (status === "stopped" ? Stop : Error)(error)),
  host: (id, request) => hosts.get(id)?.(request) ?? Promise.reject(new Error("The agent ended")),
};

const launcher = connect<LauncherApi, WorkerApi>(parentPort(), api);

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
