/**
 * Writes the table of docs/configuration.md from the settings schema. Run it after changing a key.
 * @module
 */

import { z } from "zod";
import { settingsSchema } from "../lib/config/settings.ts";

const PAGE = new URL("../docs/configuration.md", import.meta.url);
const TABLE = /(?<=<!-- deno-fmt-ignore -->\n)(\|.*\n)*/;

/** The page, with its table up to date. */
export function configurationPage(): string {
  const rows = Object.entries(settingsSchema.shape).map(([key, schema]) => {
    const fallback = schema instanceof z.ZodDefault ? `\`${schema.def.defaultValue}\`` : "";
    return `| \`${key}\` | ${typeOf(schema.unwrap())} | ${fallback} | ${schema.description} |\n`;
  });
  const table = `| Key | Type | Default | Meaning |\n| --- | --- | --- | --- |\n${rows.join("")}`;
  return Deno.readTextFileSync(PAGE).replace(TABLE, () => table);
}

function typeOf(schema: z.ZodType): string {
  if (schema instanceof z.ZodEnum) return schema.options.map((value) => `\`${value}\``).join(", ");
  return { record: "map", array: "list", string: "text" }[schema.type as string] ?? schema.type;
}

if (import.meta.main) Deno.writeTextFileSync(PAGE, configurationPage());
