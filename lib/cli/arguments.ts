/**
 * Catches command lines that would parse, but not as their author meant.
 * @module
 */

import { existsSync } from "node:fs";
import type { Command } from "commander";
import { distance } from "fastest-levenshtein";
import { UsageError } from "../core/errors.ts";

/** Moves a query such as "- a list" behind `--`, since the parser would take it for a flag. */
export function protectQuery(args: string[], program: Command): string[] {
  if (args.includes("--") || program.commands.some((command) => command.name() === args[0])) {
    return args;
  }
  const takesValue = (flag = ""): boolean =>
    program.options.some(({ long, short, required }) => required && [long, short].includes(flag));
  const { flags = [], words = [] } = Object.groupBy(
    args,
    (arg, index) => /^-[^=\s]+(=|$)/.test(arg) || takesValue(args[index - 1]) ? "flags" : "words",
  );
  return words.some((word) => /^-./s.test(word)) ? [...flags, "--", ...words] : args;
}

/** Refuses words that cannot be a query and its paths. */
export function checkArguments([query, ...paths]: string[]): void {
  if (query !== undefined && existsSync(query)) {
    throw new UsageError(
      `${query} is a file, but stands where the query goes. Put the query first: ` +
        `fast-rlm "QUERY" ${query}`,
    );
  }
  const isWord = (text: string): boolean => /^[\p{L}\d',?!]+$/u.test(text);
  const stray = paths.find((path) => isWord(path) && !existsSync(path));
  if (stray === undefined || /\s/.test(query!)) return;
  throw new UsageError(
    `There is no file "${stray}". If the query has several words, put it in quotes`,
  );
}

/** Words that people mistake for a command, each with the command that they mean. */
const OTHER_NAMES: Record<string, string> = {
  version: "--version",
  stats: "log --stats",
  status: "providers",
  models: "providers",
  agents: "providers",
  list: "providers",
  doctor: "providers",
  login: "setup",
  init: "setup",
  settings: "config",
  history: "runs",
  continue: '-c "QUERY"',
  ask: '"QUERY" PATH',
  query: '"QUERY" PATH',
};

/** A mistyped command would otherwise be a paid run, with that word as its question. */
export function checkNotACommand(query: string, program: Command): void {
  const word = query.toLowerCase();
  const isNear = (name: string): boolean =>
    distance(word, name) <= (name.length > 5 ? 2 : 1) ||
    [...word].sort().join() === [...name].sort().join() ||
    word.length >= 4 && name.startsWith(word);
  const commands = ["help", ...program.commands.map((command) => command.name())];
  const names = [...commands, ...Object.keys(OTHER_NAMES)];
  const name = names.find((name) => name === word) ?? names.find(isNear);
  const meant = name && (OTHER_NAMES[name] ?? name);
  if (meant === undefined || /\s/.test(query)) return;
  throw new UsageError(
    `"${query}" is not a command. Did you mean: fast-rlm ${meant}\n` +
      `To ask it as a question: fast-rlm -- ${query}`,
  );
}

const POINTS_AT_INPUT =
  /\b(?:this|these|current|attached) (repo(?:sitory)?|code ?base|project|folder|directory|files?|logs?|documents?|pdfs?|csv|spreadsheet)\b(?!:)/i;
/** A query longer than this may hold its own data, and so need no input. */
const SHORT_QUERY_LENGTH = 300;

/** Called when a run turns out to have no input. */
export function checkNoInputMeant(query: string): void {
  const [phrase] = query.match(POINTS_AT_INPUT) ?? [];
  if (!phrase || query.length > SHORT_QUERY_LENGTH || query.includes("\n")) return;
  throw new UsageError(
    `The query speaks of "${phrase}", but no input is named. Add a path after it, such as . for ` +
      'this folder. To ask with no input: fast-rlm -- "QUERY"',
  );
}

export function refuseEarlyFlags(program: Command, command: Command): void {
  if (Object.keys(program.opts()).length === 0) return;
  throw new UsageError(`Flags go after the command: fast-rlm ${command.name()} [flags]`);
}
