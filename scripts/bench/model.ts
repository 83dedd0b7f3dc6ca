/**
 * The scripted model. It keeps no state and reads only the text of a request, so it serves any
 * client, however that client lays out its history.
 * @module
 */

import { setTimeout as sleep } from "node:timers/promises";
import type { ModelRequest, Respond } from "../../lib/loopback/exchange.ts";

/** A REPL's own words. */
export interface Dialect {
  /** A reply, with the Python at `{code}`. By default, a `repl` fence. */
  reply?: string;
  /** Statements that finish with the variable `value`. */
  final: string;
  /** Expressions for the input's text, and for the records of a JSONL file. By default, `context`. */
  text?: string;
  records?: string;
  /** An expression: the replies of a plain call for each of `items`. */
  ask?: string;
  /** An expression: the answers of a child agent for each of `items`. */
  query?: string;
  /** It has `search` and `sql`. */
  hasEngines?: boolean;
  /** It has no sandbox, so its code can stream a file of the host's. */
  opensFiles?: boolean;
  /** The names of cases that would take it minutes, or all the memory. */
  skip?: string[];
}

/** Each list is an agent's Python, turn by turn. Its last turn leaves the answer in `value`. */
export interface Script {
  root(dialect: Dialect): string[];
  child?: string[];
  /** How long the model takes over a plain call or a child's turn. */
  latencyMs?: number;
  /** Without this in its dialect, a program sits the case out. */
  needs?: "ask" | "query" | "opensFiles";
  /** A program that opens files gets the input's path as its text, and streams the file. */
  streams?: boolean;
  /** Puts a model of the case's own in front of the scripted one, anew for each trial. */
  around?(scripted: Respond): Respond;
}

export const QUERY = "Work out the benchmark's number.";
/** Followed by a number, it makes a plain call's prompt. */
export const DOUBLE = "Double this: ";
export const PLAIN_PROMPT = new RegExp(`${DOUBLE}(\\d+)`);

const usage = { cost: 0.0001 };

export function isRoot({ body }: ModelRequest): boolean {
  return body.includes(QUERY);
}

export function scriptedModel(script: Script, dialect: Dialect): Respond {
  return async (request, signal) => {
    if (script.latencyMs && !isRoot(request)) await sleep(script.latencyMs, null, { signal });
    const number = request.body.match(PLAIN_PROMPT)?.[1];
    if (number) return { text: String(2 * Number(number)), usage };

    const turns = isRoot(request) ? script.root(dialect) : script.child ?? [];
    const done = Number([...request.body.matchAll(/# scripted turn (\d+)/g)].at(-1)?.[1] ?? 0);
    if (done >= turns.length) {
      throw new Error(`The script's last turn did not finish: ${request.messages.at(-1)?.text}`);
    }
    const ending = done + 1 === turns.length ? [dialect.final] : [];
    const code = [`# scripted turn ${done + 1}`, turns[done], ...ending].join("\n");
    const { reply = "```repl\n{code}\n```" } = dialect;
    return { text: reply.replace("{code}", () => code), usage };
  };
}
