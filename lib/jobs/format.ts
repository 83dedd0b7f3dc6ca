/**
 * A job's file: Python for the REPL, under an optional header of YAML in comments. The file may be
 * anyone's, so the header holds no setting but the answer's schema.
 * @module
 */

import { z } from "zod";
import type { Layer } from "../config/settings.ts";
import { parseYaml } from "../config/yaml.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { JobCode } from "../core/run.ts";
import { readUserText } from "../os/files.ts";

const VERSION = 1;
const [OPENING, CLOSING] = ["# /// fast-rlm", "# ///"];
const HEADER = /^# \/\/\/ fast-rlm[ \t]*\n((?:#.*\n)*?)# \/\/\/[ \t]*(?:\n|$)/m;
const MAX_BYTES = 1e6;

const shares = z.record(z.string(), z.number().min(0).max(1));
const headerSchema = z.strictObject({
  version: z.literal(VERSION),
  question: z.string().optional(),
  output_schema: z.record(z.string(), z.unknown()).optional(),
  seed: z.coerce.string().optional(),
  /** At saving: the share of `other` for each set of labels, and of cells not found for each field. */
  other: shares.optional(),
  not_found: shares.optional(),
});

export type Header = Omit<z.output<typeof headerSchema>, "version">;

export interface Job extends JobCode {
  header?: Header;
}

export function readJob(path: string): Job {
  let code: string;
  try {
    if (!path.endsWith(".py")) throw new Error("its name does not end with .py");
    if (Deno.statSync(path).size > MAX_BYTES) throw new Error("it is over 1 MB");
    code = readUserText(path);
  } catch (cause) {
    const reason = cause instanceof Deno.errors.NotFound
      ? "there is no such file"
      : messageOf(cause);
    throw new UsageError(
      `Cannot read the job ${path}: ${reason}. To run a job: fast-rlm run FILE.py PATH. ` +
        'To ask a question: fast-rlm "QUERY" PATH',
      { cause },
    );
  }
  return parseJob({ name: path, code: code.replace(/\r\n?/g, "\n") });
}

/** All that a job may set. The caller's own settings go over it. */
export function settingsOfJob({ header: { output_schema } = {} }: Job): Layer {
  return output_schema ? { output_schema } : {};
}

/** The header stays in the code, so that Python's line numbers are those of the file. */
export function parseJob({ name, code }: Pick<Job, "name" | "code">): Job {
  const header = /^# \/\/\/ fast-rlm/m.test(code) ? headerOf(name, code) : undefined;
  return { name, code, header, seed: header?.seed ?? "" };
}

function headerOf(name: string, code: string): Header {
  const refusal = (reason: string): UsageError =>
    new UsageError(`Cannot use the header of the job ${name}: ${reason}`);
  const lines = code.match(HEADER)?.[1];
  if (lines === undefined) throw refusal(`its comments must end with the line "${CLOSING}"`);
  let fields: Record<string, unknown>;
  try {
    fields = Object(parseYaml(lines.replace(/^# ?/gm, "")));
  } catch (error) {
    throw refusal(messageOf(error));
  }
  if (Number(fields.version) > VERSION) {
    throw refusal(`its version, ${fields.version}, needs a newer fast-rlm`);
  }
  const { data, error } = headerSchema.safeParse(fields);
  if (data) return data;
  throw refusal(
    error.issues.map((issue) =>
      issue.code === "unrecognized_keys"
        ? `a job cannot set ${issue.keys.join(", ")}. Give settings as flags`
        : `${issue.path.join(".")}: ${issue.message}`
    ).join("; "),
  );
}

/** Takes the place of any header that the code has. */
export function withHeader(code: string, header: Header): string {
  const lines = Object.entries({ version: VERSION, ...header })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `# ${key}: ${asYaml(value)}`);
  return [OPENING, ...lines, CLOSING, "", code.replace(HEADER, "").trim(), ""].join("\n");
}

/** JSON on one line is YAML, once the characters that YAML refuses are escaped. */
function asYaml(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
