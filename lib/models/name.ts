/**
 * The name by which the user chooses an agent.
 * @module
 */

export interface AgentName {
  scheme?: string;
  name: string;
  options: Record<string, string>;
  /** As the user wrote it. */
  label: string;
}

/** `[SCHEME:]NAME[?OPTIONS]` */
export function parseAgentName(label: string): AgentName {
  const [, scheme, name = "", query] = label.match(/^(?:(cli|acp):)?([^?]*)(?:\?(.*))?$/s)!;
  // A "+" in a model's id is a plus, not a space.
  const options = Object.fromEntries(new URLSearchParams(query?.replaceAll("+", "%2B")));
  return { scheme, name, options, label };
}
