/**
 * The thread that draws.
 * @module
 */

import type { Drawing } from "../../core/run.ts";
import { connect, parentPort } from "../../os/threads.ts";
import { draw } from "./draw.ts";

export interface Painter {
  draw(spec: string): Promise<Drawing>;
}

connect<object, Painter>(parentPort(), { draw });
