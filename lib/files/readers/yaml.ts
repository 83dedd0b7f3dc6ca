/**
 * YAML as the JSON that Python reads.
 * @module
 */

import { parseYaml } from "../../config/yaml.ts";
import { messageOf } from "../../core/errors.ts";
import { checkSize, LimitError, MAX_YAML_BYTES } from "../limits.ts";

/** The parser has the same limit, but aliases can nest further, or in a circle. */
const MAX_DEPTH = 100;
/** What aliases may add to a file, however small it is. */
const MAX_GROWTH_BYTES = MAX_YAML_BYTES;

/** `JSON.stringify` refuses a bigint, reorders numeric keys, and turns `.nan` into null. */
export function yamlToJson(yaml: string): string {
  checkSize("is YAML of", yaml.length, MAX_YAML_BYTES);
  // An alias is the same object again, so the work is linear however large the result.
  const known = new Map<object, string>();
  const limit = 2 * yaml.length + MAX_GROWTH_BYTES;

  function join(members: Iterable<string>): string {
    let json = "";
    for (const member of members) {
      json += json ? "," + member : member;
      checkSize("has aliases that expand to", json.length, limit);
    }
    return json;
  }

  function encode(value: unknown, depth: number): string {
    if (typeof value === "bigint" || typeof value === "number") return String(value);
    if (value === null || typeof value !== "object") return JSON.stringify(value);
    if (depth > MAX_DEPTH) throw new LimitError(`it nests deeper than the limit of ${MAX_DEPTH}`);
    return known.getOrInsertComputed(value, () => {
      if (Array.isArray(value)) {
        return `[${join(value.values().map((item) => encode(item, depth + 1)))}]`;
      }
      const pairs = (value as Map<unknown, unknown>).entries().map(([key, item]) => {
        const name = typeof key === "string" ? key : encode(key, depth + 1);
        return `${JSON.stringify(name)}:${encode(item, depth + 1)}`;
      });
      return `{${join(pairs)}}`;
    });
  }
  return encode(parse(yaml), 0);
}

function parse(yaml: string): unknown {
  try {
    return parseYaml(yaml, { ordered: true });
  } catch (cause) {
    throw new Error(`it is not valid YAML (${messageOf(cause).split("\n")[0]})`, { cause });
  }
}
