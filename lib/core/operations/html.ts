/**
 * `html_text`: what a browser shows of some HTML.
 * @module
 */

import { z } from "zod";
import { defineOperation } from "./operation.ts";

export const html = defineOperation({
  schema: z.object({ html: z.string() }),
  identity: ({ html }) => [html],
  run: async (request, { run, signal }) =>
    JSON.stringify(await run.files.htmlText(request, signal)),
});
