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
    run: async ({ html }) => JSON.stringify(await catalog.htmlText(html)),
  });
  return { html };
}
