/**
 * Changes the user's config file, and keeps its comments and its layout.
 * @module
 */

import { existsSync, realpathSync } from "node:fs";
import { isMap, parseDocument } from "yaml";
import { messageOf, UsageError } from "../core/errors.ts";
import { readUserText, writeAtomically } from "../os/files.ts";
import { userConfigFile } from "./load.ts";
import type { Layer } from "./settings.ts";

/** A key whose value is undefined is removed. */
export async function saveUserSettings(changes: Layer): Promise<void> {
  const path = userConfigFile();
  try {
    const document = parseDocument(existsSync(path) ? readUserText(path) : "");
    if (document.errors.length > 0 || document.contents && !isMap(document.contents)) {
      throw new Error('it is not a YAML mapping of "key: value" lines; mend it by hand');
    }
    for (const [key, value] of Object.entries(changes)) {
      if (value !== undefined) document.set(key, value);
      else if (document.contents) document.delete(key);
    }
    // It may be a link into a repository of dotfiles.
    const target = existsSync(path) ? realpathSync(path) : path;
    await writeAtomically(target, document.toString({ lineWidth: 0 }));
  } catch (cause) {
    throw new UsageError(`Cannot change ${path}: ${messageOf(cause)}`, { cause });
  }
}
