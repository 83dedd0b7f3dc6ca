/**
 * Shell completion, from the commands and flags as they are declared.
 * @module
 */

import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";

export function addCompletion(program: Command): void {
  tab(program, { completionCommandName: "completion" });
}
