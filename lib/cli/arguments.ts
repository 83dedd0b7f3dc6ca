/**
 * Catches command lines that would parse, but not as their author meant.
 * @module
 */

import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UsageError } from "../core/errors.ts";

/** As the Python package's parser does, takes a flag's unique prefix, and "- a list" as a query. */
export function spellOut(args: string[], program: Command): string[] {
  if (args.includes("--") || program.commands.some((command) => command.name() === args[0])) {
    return args;
  }
  const flags = program.options.flatMap(({ long }) => long ?? []);
  const isValue = (index: number): boolean =>
    program.options.some(({ long, required }) => required && long === args[index - 1]);
  const isQuery = (arg: string, index: number): boolean =>
    /^-[^=\s]*\s/.test(arg) && !isValue(index);
  const spelt = args.map((arg, index) =>
    isValue(index) ? arg : arg.replace(/^--[\w-]+/, (prefix) => {
      const [flag = prefix, rival] = flags.filter((flag) => flag.startsWith(prefix));
      return rival ? prefix : flag;
    })
  );
  const queries = args.filter(isQuery);
  if (queries.length === 0) return spelt;
  return [...spelt.filter((_, index) => !isQuery(args[index]!, index)), "--", ...queries];
}

/** A shell expands `--input-file *.log` to one input, and then names that read as the query. */
export function checkArguments(words: string[], inputs: string[]): void {
  const file = words.find((word) => (words.length > 1 || inputs.length > 0) && existsSync(word));
  if (file !== undefined) {
    throw new UsageError(
      `${file} is a file, but stands where the query goes. Put --input-file before each file, ` +
        "or a glob in quotes",
    );
  }
  if (words.length > 1) throw new UsageError("The query has several words: put it in quotes");
}

export function refuseEarlyFlags(program: Command, command: Command): void {
  if (Object.keys(program.opts()).length === 0) return;
  throw new UsageError(`Flags go after the command: fast-rlm ${command.name()} [flags]`);
}
