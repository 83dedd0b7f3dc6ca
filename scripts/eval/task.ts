/**
 * A task with a known answer, and how an answer is judged.
 * @module
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, UsageError } from "../../lib/core/errors.ts";
import { readUserText } from "../../lib/os/files.ts";

const questionSchema = z.object({
  query: z.string(),
  /** Null when the input does not hold it. */
  answer: z.json(),
  /** The share by which a number may be off. */
  tolerance: z.number().optional(),
  output_schema: z.record(z.string(), z.unknown()).optional(),
});

const lineSchema = questionSchema.and(
  z.union([z.object({ input_file: z.string() }), z.object({ context: z.string() })]),
);

export type Question = z.output<typeof questionSchema>;

export interface Task extends Question {
  name: string;
  /** A file or a folder. */
  path: string;
}

const SAYS_ABSENT = /\b(no|not|none|never|cannot|unknown)\b|n't\b/i;

/** A text must hold the answer as whole words, and a list have the same members in any order. */
export function isRight(given: unknown, { answer, tolerance = 0 }: Question): boolean {
  if (answer === null) return given === null || SAYS_ABSENT.test(String(given));
  if (typeof answer === "number") {
    const numbers = String(given).replaceAll(",", "").match(/-?\d+(\.\d+)?/g) ?? [];
    return numbers.length === 1 &&
      Math.abs(Number(numbers[0]) - answer) <= tolerance * Math.abs(answer);
  }
  if (typeof answer === "string") {
    const text = typeof given === "string" ? given : JSON.stringify(given);
    return new RegExp(`(?<!\\w)${RegExp.escape(answer)}(?!\\w)`, "i").test(text);
  }
  return unordered(given) === unordered(answer);
}

function unordered(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  return `[${(Array.isArray(value) ? value : Object.entries(value)).map(unordered).sort()}]`;
}

export function writeInput(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/** An `input_file` is relative to the file of tasks. */
export function readTasks(file: string, folder: string): Task[] {
  try {
    return readUserText(file).split("\n").flatMap((text, index) => {
      if (!text.trim()) return [];
      const name = `line ${index + 1}`;
      const { data, error } = lineSchema.safeParse(JSON.parse(text));
      if (error) throw new Error(`${name}: ${z.prettifyError(error)}`);
      const path = "context" in data
        ? writeInput(join(folder, String(index), "context.txt"), data.context)
        : resolve(dirname(file), data.input_file);
      return [{ ...questionSchema.parse(data), name, path }];
    });
  } catch (cause) {
    throw new UsageError(`Cannot read the tasks in ${file}: ${messageOf(cause)}`, { cause });
  }
}
