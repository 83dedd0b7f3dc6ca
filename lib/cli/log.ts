/**
 * `fast-rlm log`: finds a log, reads it and hands it to a view.
 * @module
 */

import { UsageError } from "../core/errors.ts";

export interface LogOptions {
  target?: string;
  logDir: string;
  stats?: boolean;
  tui?: boolean;
  html?: string;
}

export function logCommand(options: LogOptions): Promise<number> {
  return Promise.reject(new UsageError(`No view of ${options.target} yet`));
}
