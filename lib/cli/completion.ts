/**
 * Shell completion, from the commands and flags as they are declared.
 * @module
 */

import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";
import { print } from "./output.ts";

export function addCompletion(program: Command): void {
  const completer = tab(program, { completionCommandName: "completion" });
  // The library always tells the shell to offer no files, and most of our arguments are paths.
  Object.defineProperty(completer, "directive", { get: () => 0, set() {} });
  program.hook("postAction", (_, command) => {
    if (command.name() !== "completion" || command.args[0] !== "bash") return;
    print("compopt -o default fast-rlm");
  });
}
