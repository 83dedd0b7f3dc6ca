/**
 * The library's options, and their translation into what a run takes.
 * @module
 */

import { z } from "zod";
import type { SettingsSource } from "../config/load.ts";
import type { settingsSchema } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import type { RunEvent } from "../core/events.ts";
import { parseExactly, stringifyExactly } from "../core/json.ts";
import type { Totals } from "../core/usage.ts";
import type { HostFunction } from "../run/user_tools.ts";

type SettingsInput = z.input<typeof settingsSchema>;

/** A function of yours that the model's code can await. It runs in your process, not the sandbox. */
export interface Tool<Input = never> {
  name: string;
  description: string;
  /** Its keyword arguments, which are checked before `call` sees them. */
  parameters: z.ZodType<unknown>;
  call(input: Input): unknown;
}

/** Gives `call` the type of `parameters`. */
export function tool<Input>(definition: Tool<Input> & { parameters: z.ZodType<Input> }): Tool {
  return definition;
}

export type StepEvent =
  | Extract<RunEvent, { step: number; usage: unknown }> & { totalUsage: Totals }
  | Omit<Extract<RunEvent, { event_type: "final_result" }>, "result"> & { result: unknown };

/** Every setting is an option, under its config key. */
export interface ResumeOptions<Result> extends Omit<SettingsInput, "output_schema" | "tools"> {
  /** A config file's path, or settings that the other options override. */
  config?: string | SettingsInput;
  /** A zod schema also types the result. */
  output_schema?: z.ZodType<Result> | Record<string, unknown>;
  /** Python files, and functions of your own. */
  tools?: (string | Tool)[];
  /** Gets each step and each answer of every agent. If it throws, the run goes on. */
  onStep?: (event: StepEvent) => unknown;
  signal?: AbortSignal;
}

export interface RunOptions<Result> extends ResumeOptions<Result> {
  /** The task. A list or an object is the `context`, and `instruction` is then the task. */
  query?: string | object;
  /** The path of a job, which runs in place of a question. */
  job?: string;
  /** Files, folders and globs. */
  input_file?: string | string[];
}

export function sourcesOf(options: ResumeOptions<unknown>): SettingsSource[] {
  const { config = {}, output_schema, tools, onStep: _, signal: __, ...settings } = options;
  const files = tools?.filter((tool) => typeof tool === "string");
  const given = Object.entries({
    ...settings,
    tools: files?.length ? files : undefined,
    output_schema: isZod(output_schema) ? jsonSchemaOf(output_schema) : output_schema,
  });
  return [
    { verbosity: "silent" },
    config,
    Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  ];
}

export function functionsOf({ tools = [] }: ResumeOptions<unknown>): Record<string, HostFunction> {
  return Object.fromEntries(
    tools.filter((tool) => typeof tool !== "string").map((tool) => [tool.name, hostFunction(tool)]),
  );
}

/** By shape, since the caller may have another copy of zod. */
export function isZod(schema: unknown): schema is z.ZodType {
  return typeof schema === "object" && schema !== null && "_zod" in schema;
}

function hostFunction(tool: Tool): HostFunction {
  if (!/^[A-Za-z]\w*$/.test(tool.name)) {
    throw new UsageError(
      `The tool name "${tool.name}" is not a Python name: use letters, digits and _`,
    );
  }
  const parameters = JSON.stringify(jsonSchemaOf(tool.parameters));
  return {
    description: `${tool.description} Keyword arguments: ${parameters}`,
    async call(input) {
      const { data, error } = tool.parameters.safeParse(parseExactly(input, BigInt));
      if (error) throw new Error(z.prettifyError(error));
      return stringifyExactly(await tool.call(data as never) ?? null);
    },
  };
}

function jsonSchemaOf(schema: z.ZodType): object {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return rest;
}
