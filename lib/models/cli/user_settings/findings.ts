/**
 * What a CLI's own settings say about how its model is reached. Each CLI has a function that finds
 * this out, and its preset puts the values in place.
 * @module
 */

import type { Case } from "../../../config/cli_agent.ts";
import type { Values } from "../template.ts";

/** A type, not an interface, so that it can serve as `Values`. */
export type Surroundings = {
  env: Record<string, string | undefined>;
  home: string;
  program: string;
  model?: string;
};

export interface UserSettings extends Pick<Case, "refuse" | "api_key" | "notice"> {
  /** `logged_in` and `base_url` have a meaning outside the preset too. */
  values: Values & { logged_in?: boolean; base_url?: string };
}
