/**
 * Checks values against JSON Schemas. The validator loads on first use, since most runs have none.
 * @module
 */

import { messageOf } from "./errors.ts";
import type { JsonText } from "./repl.ts";

/** Says what is wrong with a value, or null when nothing is. */
export type Check = (value: unknown) => string | null;

const MAX_FAULTS_SHOWN = 5;
const MAX_CHECK_MS = 500;
const checks = new Map<JsonText, Promise<Check>>();

/** Rejects when the schema itself is malformed. */
export function checkFor(schema: JsonText): Promise<Check> {
  return checks.getOrInsertComputed(schema, compile);
}

async function compile(text: JsonText): Promise<Check> {
  try {
    const { $schema: draft, ...schema } = JSON.parse(text);
    const Validator = /draft-0/.test(draft)
      ? (await import("ajv")).Ajv
      : (await import("ajv/dist/2020.js")).Ajv2020;
    const validator = new Validator({ allErrors: true, strict: false, logger: false });
    const keys = Object.keys(schema);
    if (keys.length > 0 && !keys.some((key) => validator.RULES.keywords[key])) {
      throw new Error('it would accept anything. Write {"type": "object", "properties": {…}}');
    }
    const validate = validator.compile(schema);
    const isValid = /"(pattern|\$ref)/.test(text) ? await withTimeLimit(validate) : validate;
    return (value) =>
      isValid(value) ? null : validate.errors!.slice(0, MAX_FAULTS_SHOWN).map((fault) => {
        const detail = fault.params.allowedValues ?? fault.params.additionalProperty;
        const suffix = detail === undefined ? "" : `: ${JSON.stringify(detail)}`;
        return `value${fault.instancePath} ${fault.message}${suffix}`;
      }).join("; ");
  } catch (cause) {
    throw new Error(`The schema is not valid JSON Schema: ${messageOf(cause)}`, { cause });
  }
}

/** A pattern can backtrack without end, which would freeze the live view and Ctrl-C. */
async function withTimeLimit(
  validate: (value: unknown) => boolean,
): Promise<(value: unknown) => boolean> {
  const { createContext, Script } = await import("node:vm");
  const [script, context] = [new Script("validate(value)"), createContext({ validate })];
  let overrun: Error | undefined;
  return (value) => {
    if (overrun) throw overrun;
    try {
      return script.runInContext(Object.assign(context, { value }), { timeout: MAX_CHECK_MS });
    } catch (cause) {
      throw overrun = new Error("The schema takes too long to check: simplify its patterns", {
        cause,
      });
    }
  };
}
