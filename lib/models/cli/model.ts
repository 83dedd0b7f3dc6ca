/**
 * An agent CLI as a model. This module and its imports load in the run worker: they need no
 * environment, no library, and no file outside the run's temp folder.
 * @module
 */

import { rm } from "node:fs/promises";
import type { Chat, ChatOptions, Model } from "../../core/model.ts";
import type { Groups } from "../../os/reaper.ts";
import { type Setup, setUp } from "./launch.ts";
import { callOnce } from "./one_shot.ts";
import type { CliAgentPlan } from "./plan.ts";
import { describeToolUse, Turn } from "./turn.ts";

export interface CliServices {
  groups: Groups;
  /** The run's private temp folder. */
  folder: string;
  notify(text: string): void;
}

export function createCliModel(plan: CliAgentPlan, services: CliServices): Model {
  const { groups, folder, notify } = services;
  let warn = plan.nativeTools === "warn";

  function open({ system, role }: ChatOptions): Chat {
    let dir: string | undefined;
    let ready: Promise<Setup> | undefined;
    return {
      async reply(history, signal) {
        dir ??= Deno.makeTempDirSync({
          dir: folder,
          prefix: plan.recipe.folder_prefix ?? "agent-",
        });
        const setup = await (ready ??= setUp(plan, dir, system));
        const turn = new Turn(plan);
        try {
          return turn.finish(await callOnce(plan, { setup, history, role, turn, groups, signal }));
        } finally {
          if (warn && turn.nativeTool !== undefined) {
            warn = false;
            notify(describeToolUse(plan.label, turn.nativeTool));
          }
        }
      },
      async [Symbol.asyncDispose]() {
        if (dir) await rm(dir, { recursive: true, force: true, maxRetries: 2 });
      },
    };
  }

  return {
    name: plan.label,
    timeoutMs: plan.recipe.timeout_ms,
    open,
    // No process outlives its call, so there is nothing to release.
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
