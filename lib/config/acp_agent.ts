/**
 * One entry of `acp_agents`. The presets in `presets/acp` are written in the same schema.
 * @module
 */

import { z } from "zod";
import { acpFields, basics } from "./cli_agent.ts";

const PACKAGE = /^(@[\w-][\w.-]*\/)?\w[\w.-]*(@[\w.-]+)?$/;

export const acpAgentSchema = basics.pick({
  command: true,
  args: true,
  model: true,
  efforts: true,
  env: true,
  config_files: true,
  values: true,
  cases: true,
  prompt_template: true,
  timeout_ms: true,
  extract: true,
  finished: true,
  truncated: true,
  output_limit: true,
  error_flag: true,
  extra_usage: true,
  stop_on: true,
  ignore_stderr: true,
  errors: true,
}).extend({
  extends: z.string().min(1).optional()
    .describe("The ACP preset to start from, or `cli:NAME` for that agent's home and guards."),
  bridge_pkg: z.string().regex(PACKAGE, "must be an npm package, with or without @VERSION")
    .optional().describe("The bridge that `fast-rlm acp install` puts in the cache."),
  ...acpFields,
}).refine((entry) => entry.command || entry.extends || entry.bridge_pkg, {
  path: ["command"],
  message: "is required, unless the entry extends another or has a bridge_pkg",
});

export type AcpAgentEntry = z.infer<typeof acpAgentSchema>;
