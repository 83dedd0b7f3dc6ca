/**
 * `patterns`: groups log lines by shape. Python sends its lines a block at a time, and at the end
 * gets the groups. It is done here because V8 runs a pattern many times faster.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import { connect, startWorker } from "../../os/threads.ts";
import type { HelperSetup } from "../setup.ts";
import type { api } from "./worker.ts";

export default function operations({ opened }: HelperSetup): Operations {
  const thread = startWorker(new URL("./worker.ts", import.meta.url), {});
  opened.defer(() => thread.terminate());
  const worker = connect<typeof api, object>(thread, {});
  return {
    add: defineOperation({
      schema: z.object({ call: z.int(), text: z.string() }),
      run: ({ call, text }, { agent }) =>
        worker.add(`${agent.place.run_id} ${call}`, text).then(() => "null"),
    }),
    finish: defineOperation({
      schema: z.object({ call: z.int() }),
      run: ({ call }, { agent }) =>
        worker.finish(`${agent.place.run_id} ${call}`).then(JSON.stringify),
    }),
  };
}
