/**
 * The helpers that code in the REPL can call. Each is a folder: `__init__.py` has its functions,
 * `host.ts` the operations that they ask for, and `prompt.md` what the model is told of them.
 * @module
 */

import type { Operations } from "../core/operations/operation.ts";
import { sectionsOf } from "../core/prompts.ts";
import type { RunParts } from "../core/run.ts";
import type { HelperSetup } from "./setup.ts";

type Host = { default(setup: HelperSetup): Operations };

/** In the order of the prompt. Each loads when code first uses it. */
const HELPERS: Record<string, () => Promise<Host>> = {
  context: () => import("./context/host.ts"),
  search: () => import("./search/host.ts"),
  cite: () => import("./cite/host.ts"),
  sql: () => import("./sql/host.ts"),
  history: () => import("./history/host.ts"),
  html: () => import("./html/host.ts"),
  extract: () => import("./extract/host.ts"),
  map: () => import("./map/host.ts"),
  themes: () => import("./themes/host.ts"),
  sampling: () => import("./sampling/host.ts"),
  ask: () => import("./ask/host.ts"),
  patterns: () => import("./patterns/host.ts"),
  save_table: () => import("./save_table/host.ts"),
  chart: () => import("./chart/host.ts"),
  query: () => import("./query/host.ts"),
  tool: () => import("./tool/host.ts"),
};

export function openHelpers(setup: HelperSetup): Pick<RunParts, "promptLines" | "operationsOf"> {
  const loaded = new Map<string, Promise<Operations>>();
  const sections = Object.keys(HELPERS).flatMap((name) =>
    sectionsOf(Deno.readTextFileSync(`${import.meta.dirname}/${name}/prompt.md`))
  );
  return {
    promptLines: (traits) =>
      sections.filter(([heading]) => isOffered(heading, traits)).map(([, text]) => text).join("\n"),
    operationsOf: (name) =>
      loaded.getOrInsertComputed(
        name,
        async () => Object.hasOwn(HELPERS, name) ? (await HELPERS[name]!()).default(setup) : {},
      ),
  };
}

/** A section is in the system prompt if its heading is `always`, or such as `if hasFiles !isRoot`. */
function isOffered(heading: string, traits: Record<string, boolean>): boolean {
  const [word, ...conditions] = heading.split(" ");
  return word === "always" || word === "if" && conditions.every((condition) => {
        const trait = traits[condition.replace("!", "")];
        if (trait === undefined) throw new Error(`A helper's prompt has the unknown ${condition}`);
        return trait !== condition.startsWith("!");
      });
}
