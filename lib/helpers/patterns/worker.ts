/**
 * The thread that groups lines, so that a large log does not freeze the live view.
 * @module
 */

import { connect, parentPort } from "../../os/threads.ts";
import { Grouper, type LineGroups } from "./shapes.ts";

/** One for each call of `patterns` that is under way. */
const groupers = new Map<string, Grouper>();

export const api = {
  add: (call: string, text: string): void =>
    groupers.getOrInsertComputed(call, () => new Grouper()).add(text),
  finish(call: string): LineGroups {
    const grouper = groupers.get(call) ?? new Grouper();
    groupers.delete(call);
    return grouper.finish();
  },
};

connect(parentPort(), api);
