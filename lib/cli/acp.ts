/**
 * `fast-rlm acp install | status`.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { installBridge, installedBridge, packageName } from "../models/acp/bridges.ts";
import { acpAgentNames, findAcpEntry } from "../models/acp/registry.ts";
import { say } from "../views/terminal.ts";
import { print } from "./output.ts";

/** `update` installs each bridge's latest version, instead of the pinned one. */
export async function acpCommand(
  action: "install" | "status",
  update: boolean,
  { acp_agents = {} }: Settings,
): Promise<void> {
  for (const name of acpAgentNames(acp_agents)) {
    const { bridge_pkg: spec, extends: cli } = findAcpEntry(name, acp_agents);
    if (spec && action === "install" && (update || !isCurrent(spec))) {
      const wanted = update ? `${packageName(spec)}@latest` : spec;
      say(`Installing ${wanted}`);
      await installBridge(wanted, { ownCli: !!cli });
    }
    print(`${`acp:${name}`.padEnd(17)} ${spec ? stateOf(spec) : "needs no bridge"}`);
  }
}

function isCurrent(spec: string): boolean {
  const bridge = installedBridge(spec);
  return !!bridge && [packageName(spec), `${packageName(spec)}@${bridge.version}`].includes(spec);
}

function stateOf(spec: string): string {
  const version = installedBridge(spec)?.version;
  return `${packageName(spec)} ${version ?? "is not installed: run fast-rlm acp install"}`;
}
