/**
 * Gathers the tools that the user adds to a run.
 * @module
 */

import { resolve } from "node:path";
import type { McpServerSettings, Settings } from "../config/settings.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { JsonText, UserTools } from "../core/repl.ts";
import { readUserText } from "../os/files.ts";
import { findProgram } from "../os/process.ts";

/** A function of the program that embeds us. It runs in the launcher, outside the sandbox. */
export interface HostFunction {
  description: string;
  call(input: JsonText): Promise<JsonText>;
}

export interface ToolPlan {
  userTools: UserTools;
  /** Each command is an absolute path. */
  servers: Record<string, McpServerSettings>;
}

export function planTools(
  settings: Settings,
  { cwd, functions = {} }: { cwd: string; functions?: Record<string, HostFunction> },
): ToolPlan {
  const enabled = <Value>(entries: [string, Value][]): [string, Value][] =>
    settings.enable_tools ? entries : [];
  const files = enabled((settings.tools ?? []).map((name) => [name, resolve(cwd, name)]));
  const servers = enabled(Object.entries(settings.mcp_servers ?? {}));
  return {
    userTools: {
      files: Object.fromEntries(files.map(([name, path]) => [name, readTools(path)])),
      functions: Object.fromEntries(
        enabled(Object.entries(functions)).map(([name, { description }]) => [name, description]),
      ),
      servers: servers.map(([name]) => name),
      hosts: settings.allow_hosts ?? [],
      env: settings.env_variables ?? {},
      inheritTools: settings.inherit_tools,
      inheritMcp: settings.inherit_mcp,
      structured: settings.enable_structured_io,
    },
    servers: Object.fromEntries(servers.map(([name, server]) => [name, locate(name, server)])),
  };
}

function readTools(path: string): string {
  try {
    return readUserText(path);
  } catch (cause) {
    throw new UsageError(`Cannot read the tools ${path}: ${messageOf(cause)}; check --tools`);
  }
}

function locate(name: string, server: McpServerSettings): McpServerSettings {
  if ("url" in server) return server;
  const command = findProgram(server.command);
  if (command) return { ...server, command };
  throw new UsageError(
    `Cannot find "${server.command}" for mcp_servers.${name}: install it, or give its path`,
  );
}
