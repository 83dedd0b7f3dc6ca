/**
 * The one module that knows the YAML library.
 * @module
 */

import {
  CORE_SCHEMA,
  defineScalarTag,
  intCoreTag,
  loadAll,
  mergeTag,
  NOT_RESOLVED,
  realMapTag,
} from "js-yaml";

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
 * integer that a double cannot hold becomes a bigint. `ordered` gives each mapping as a `Map`, which
 * keeps numeric keys in place.
 */
export function parseYaml(text: string, { ordered = false } = {}): unknown {
  const documents = loadAll(text, { schema: ordered ? schema.withTags(realMapTag) : schema });
  return documents.length > 1 ? documents : documents[0] ?? null;
}
