/**
 * `html_text`: what a browser shows of some HTML.
 * @module
 */

import { z } from "zod";
import { defineOperation, type Operations } from "../../core/operations/operation.ts";
import type { HelperSetup } from "../setup.ts";

export default function operations({ catalog }: HelperSetup): Operations {
  const html = defineOperation({
    schema: z.object({ html: z.string() }),
    async run({ html }) {
      const job = { name: "HTML", path: "", size: 0, html };
      return JSON.stringify(await catalog.converter.run("htmlText", job));
    },
  });
  return { html };
}
