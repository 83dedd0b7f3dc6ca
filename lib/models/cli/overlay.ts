/**
 * The one way in which presets, modes and settings files are merged.
 * @module
 */

import type { CliAgentEntry, Mode } from "../../config/cli_agent.ts";
import { isRecord } from "./match.ts";

type Data = Record<string, unknown>;

interface Merging {
  /** For modes and cases, several of which can apply at once. Elsewhere a list is replaced. */
  joinLists?: boolean;
}

/** Maps merge at every depth. Anything else in `over` wins. */
export function merge(under: Data = {}, over: Data = {}, how: Merging = {}): Data {
  const merged = Object.entries(over).map(([key, value]) => {
    const old = under[key];
    if (how.joinLists && Array.isArray(old) && Array.isArray(value)) {
      return [key, [...old, ...value]];
    }
    return [key, isRecord(old) && isRecord(value) ? merge(old, value, how) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

const MERGED = ["args", "env", "config_files", "links", "allowed_tool_events"] as const;

/** The rules of `over` go first, and the `MERGED` fields are merged. Any other is replaced. */
export function overlay<Base extends CliAgentEntry | Mode>(
  base: Base,
  over: CliAgentEntry | Mode,
  how?: Merging,
): Base {
  const [old, added] = [base, over] as [CliAgentEntry, CliAgentEntry];
  const mergedPart = (entry: CliAgentEntry): Data =>
    Object.fromEntries(
      MERGED.filter((field) => entry[field]).map((field) => [field, entry[field]]),
    );
  return {
    ...base,
    ...over,
    ...merge(mergedPart(old), mergedPart(added), how),
    values: { ...old.values, ...added.values },
    cases: [...added.cases ?? [], ...old.cases ?? []],
    errors: [...added.errors ?? [], ...old.errors ?? []],
  };
}
