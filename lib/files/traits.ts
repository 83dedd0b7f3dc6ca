/**
 * What kind of context an agent has. Its system prompt offers only the helpers that fit that.
 * @module
 */

import type { Traits } from "../core/run.ts";
import { type Format, typeOf } from "./formats.ts";
import { type Input, packedFiles } from "./input.ts";

function traitsOf(all: Format[], isMapping: boolean): Traits {
  const formats = [...new Set(all)];
  const hasTables = formats.some(({ table }) => table);
  const documents = all.filter(({ isProse, loadsAs, table }) =>
    isProse || loadsAs === "document" && !table
  );
  // A repository's few pages of Markdown are not what its questions are about.
  const hasDocuments = documents.length > 1 && documents.length >= all.length / 4;
  return {
    hasDocuments,
    hasRows: hasDocuments || hasTables,
    hasFiles: formats.length > 0,
    isMapping,
    hasTables,
    hasLayouts: formats.some(({ table }) => table === "delimited" || table === "sheet"),
    isOneTable: hasTables && !isMapping,
    hasHistory: false,
    hasPages: formats.some(({ hasPages }) => hasPages),
    mayHoldLogs: formats.length === 0 || formats.some(({ hasNoLogs }) => !hasNoLogs),
    hasImages: formats.some(({ image }) => image),
    hasHtml: formats.some(({ isHtml }) => isHtml),
  };
}

export function traitsOfInput(input: Input): Traits {
  const formats = input.kind === "value" ? [] : input.files.map(({ format }) => format);
  const isMapping = input.kind === "mapping";
  return { ...traitsOf(formats, isMapping), hasHistory: isMapping && input.isInRepository };
}

/** For what a parent packed: see `pack` in repl/inputs.py. */
export function traitsOfPacked(packed: string | string[], { hasHistory = false }: Traits): Traits {
  const formats = packedFiles(packed)?.map(([, name]) => typeOf(String(name)).format);
  if (formats) return { ...traitsOf(formats, true), hasHistory };
  const isPath = typeof packed === "string" && packed.startsWith("path:");
  return traitsOf(isPath ? [typeOf(packed).format] : [], false);
}
