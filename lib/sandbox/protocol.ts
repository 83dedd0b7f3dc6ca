/**
 * What the host and a sandbox say to each other, as lines of JSON on the sandbox's stdin and stdout.
 * The sandbox speaks only to answer an order, and asks for each reply when it is ready for it.
 * @module
 */

import type { Fingerprint } from "../os/fingerprint.ts";
import type { OutputName } from "../core/output.ts";
import type { Execution, JsonText, ToolShare, UserTools } from "../core/repl.ts";

/** The longest line that a sandbox may send. Python refuses to build a longer one. */
export const MAX_MESSAGE_BYTES = 256 * 2 ** 20;
/** The most of an output file that goes in one message. */
export const PIECE_BYTES = 2 ** 18;

/** The host's first line: what the process may see and use for as long as it lives. */
export interface Access {
  /** `name` is the path under /input. Only the user's own files, which can change, have a time. */
  files: ({ name: string; path: string; size: number } & Partial<Fingerprint>)[];
  /** The host's folder where each file's conversion appears, under the file's place in `files`. */
  converted: string;
  maxMemoryMb: number;
  /** Whether to keep a copy of the clean heap for later agents. */
  reusable: boolean;
  /** The files that the root agent finds under /output. */
  output?: (OutputName & { size: number })[];
}

/** Lines for the keeper, which acts on them while Python is busy. */
export const INTERRUPT = "interrupt";
export const WITHDRAW_INTERRUPT = "withdraw";

/** The fields of `File` in repl/files.py, in order. Objects would be slow for very many. */
export type FileRow = [number, string, number, string, boolean, string | null];

/** Where Python finds `context`. */
export type ContextSource =
  /** `files` holds the input that a path leads to. */
  | { kind: "packed"; packed: string; files: FileRow[] }
  | { kind: "pieces"; count: number }
  | { kind: "value"; json: JsonText }
  | { kind: "file" | "mapping"; files: FileRow[]; leftOut: string };

/** Each `op` is a method of `Repl` in repl/repl.py, and the rest its arguments. */
export type Order =
  | {
    op: "open";
    source: ContextSource;
    seed: string;
    limits: { output: number; seconds: number; memory: number; message: number };
    user_tools: UserTools;
    share: ToolShare | null;
    /** What stands for each secret. */
    masks: [secret: string, mark: string][];
  }
  | { op: "restore"; state: JsonText }
  | { op: "save" }
  | { op: "look" }
  | { op: "load" }
  | { op: "execute"; code: string; watched: string[] };

/** Makes Python return, so that the process can act on the `ProcessOrder` that follows. */
export const LEAVE = '{"op":"leave"}';

export type ProcessOrder =
  | { op: "reset" | "save" }
  | { op: "send_files"; isFinal: boolean }
  | { op: "resume"; state: ReplState };

/** All of an agent's Python between two blocks, for any process to go on from. */
export interface ReplState {
  /** The checksum of the clean heap, and in base64 how the agent's differs from that. */
  base: number;
  changes: string;
  heapBytes: number;
  /** The working directory. */
  folder: string;
}

/** Ends a `wait`. */
export type Wake =
  | { why: "reply"; json: JsonText }
  | { why: "error"; message: string }
  | { why: "timer" }
  | { why: "expired" };

export type Message =
  | { type: "ready" }
  /** Only a sandbox reads the state, so the host does not check it. */
  | { type: "saved"; state: ReplState | null }
  | { type: "request"; id: number; request: unknown }
  /** Python is blocked until request `id` has its reply, or `seconds` have passed. */
  | { type: "wait"; id: number | null; seconds: number | null }
  | { type: "cancel"; ids: number[] }
  /** The input files that Python has found changed, has read from, and has read to their ends, since it last wrote. */
  | { type: "reads"; changed: number[]; used: number[]; whole: number[] }
  /** The root agent has files for the user that the host has not seen. */
  | { type: "wrote" }
  /** These four are the methods of `OutputSink`. `data` is base64, as is the answer to `read`. */
  | { type: "piece"; id: number; offset: number; data: string }
  | { type: "resize"; id: number; size: number }
  | { type: "read"; id: number; offset: number; length: number }
  | { type: "kept"; ids: number[] }
  /** Answers `send_files`. A file that is still open may hold more after any block. */
  | { type: "sent"; names: OutputName[]; isOpen: boolean }
  | Done;

/** The result of an order. The warnings come from repl/trouble.py. */
export interface Done {
  type: "done";
  text: string;
  failed: boolean;
  final: JsonText | null;
  note?: string;
  despite?: string;
  warnings: string[];
  watched?: Execution["watched"];
}

const isText = (value: unknown): boolean => typeof value === "string";
const isListOf = (value: unknown, isItem: (item: never) => boolean): boolean =>
  Array.isArray(value) && (value as never[]).every(isItem);
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;
const isNumberOrNull = (value: unknown): boolean => value === null || typeof value === "number";

/** Throws on anything but a message: the line may have been written by the model's code. */
export function parseMessage(line: string): Message {
  const message = JSON.parse(line);
  if (!isMessage(message)) throw new Error("it sent a malformed message");
  if (message.type === "done" && message.final !== null) JSON.parse(message.final);
  return message;
}

function isMessage(value: Record<string, unknown> | null): boolean {
  switch (value?.type) {
    case "ready":
    case "saved":
    case "wrote":
    case "reads":
      return true;
    case "sent":
      return isListOf(value.names, (entry) => isText(Object(entry).name));
    case "piece":
      return isCount(value.id) && isCount(value.offset) && isText(value.data);
    case "resize":
      return isCount(value.id) && isCount(value.size);
    case "read":
      return isCount(value.offset) && isCount(value.length) && Number(value.length) <= PIECE_BYTES;
    case "request":
      return typeof value.id === "number";
    case "wait":
      return isNumberOrNull(value.id) && isNumberOrNull(value.seconds);
    case "kept":
    case "cancel":
      return isListOf(value.ids, Number.isInteger);
    case "done":
      return isText(value.text) && typeof value.failed === "boolean" &&
        (value.final === null || isText(value.final)) &&
        [value.note, value.despite].every((field) => field === undefined || isText(field)) &&
        isListOf(value.warnings, isText) &&
        Object.values(value.watched ?? {}).every((names) => isListOf(names, isText));
    default:
      return false;
  }
}
