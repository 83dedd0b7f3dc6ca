// The one place that knows how fast-rlm reaches the scripted model.
import { join } from "node:path";

/** The agent name under which requests arrive with this `model`. */
export function scripted(model) {
  return `cli:scripted?model=${model}`;
}

/** What makes those names lead to the loopback model at `url`. */
export function scriptedBackEnd(url) {
  const forwarder = join(import.meta.dirname, "forwarder.js");
  const entry = {
    command: Deno.execPath(),
    args: ["run", "--no-config", "--allow-net=127.0.0.1", forwarder, "--url", url],
    model_flag: "--model",
    system_prompt_flag: "--system",
    extract: { kind: "json", path: "text" },
    truncated: { finish: "length" },
    error_flag: { path: "failed", message_path: "reason" },
    usage: {
      kind: "json",
      input: "usage.prompt_tokens",
      output: "usage.completion_tokens",
      cached: "usage.prompt_tokens_details.cached_tokens",
      reasoning: "usage.completion_tokens_details.reasoning_tokens",
      cost: "usage.cost",
    },
  };
  return { config: { cli_agents: { scripted: entry } }, env: {} };
}
