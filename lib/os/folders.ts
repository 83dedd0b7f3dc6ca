/**
 * Where this platform keeps a program's cache and settings.
 * @module
 */

import { homedir } from "node:os";
import { join } from "node:path";

function userFolder(variable: string, onLinux: string, onMac: string): string {
  const fallback = Deno.build.os === "darwin" ? onMac : onLinux;
  return join(Deno.env.get(variable) || join(homedir(), fallback), "fast-rlm");
}

export function cacheFolder(): string {
  return userFolder("XDG_CACHE_HOME", ".cache", "Library/Caches");
}

export function configFolder(): string {
  return userFolder("XDG_CONFIG_HOME", ".config", "Library/Application Support");
}

export function stateFolder(): string {
  return userFolder("XDG_STATE_HOME", ".local/state", "Library/Application Support");
}
