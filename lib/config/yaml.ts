/**
 * The one module that knows the YAML library.
 * @module
 */

import { CORE_SCHEMA, defineScalarTag, intCoreTag, loadAll, mergeTag, NOT_RESOLVED } from "js-yaml";

const exactIntTag = defineScalarTag<number | bigint>(intCoreTag.tagName, {
  ...intCoreTag,
  resolve(source, isExplicit, tagName) {
    const value = intCoreTag.resolve(source, isExplicit, tagName);
    return value === NOT_RESOLVED || Number.isSafeInteger(value) ? value : BigInt(source);
  },
});

const schema = CORE_SCHEMA.withTags(mergeTag, exactIntTag);

/**
 * The value of a YAML text: null for no document, and a list for several. Dates stay text, and an
 * integer that a double cannot hold becomes a bigint.
 */
export function parseYaml(text: string): unknown {
  const documents = loadAll(text, { schema });
  return documents.length > 1 ? documents : documents[0] ?? null;
}
