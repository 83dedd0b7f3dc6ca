# The bridge runs the user's own codex, in the private home of cli:codex.
extends: cli:codex
bridge_pkg: "@agentclientprotocol/codex-acp@2.14.1"
readonly_mode: read-only
session_title: rlm # or the bridge sends each first message to another model, for a title
env: { CODEX_PATH: "{{program}}", INITIAL_AGENT_MODE: read-only, NO_BROWSER: 1 }
config_files:
  ../home/codex/config.toml: { model: "{{model}}" }
# The bridge sends its warnings, and most failures, as reply text that has no id.
extract:
  kind: jsonl
  match: { sessionUpdate: agent_message_chunk, messageId: { exists: true } }
  path: content.text
  join: true
error_flag:
  match:
    - { error: { exists: true } }
    - sessionUpdate: agent_message_chunk
      messageId: { exists: false }
      content.text: { not: { regex: '^\W*(config )?warning' } }
  message_path: [error.message, content.text]
truncated: { messageId: { exists: false }, content.text: { regex: "reason: max_output_tokens" } }
stop_on: [{ match: { sessionUpdate: usage_update }, times: 4 }]
cases:
  - when: { in_keyring: true }
    refuse: the bridge cannot keep your codex config out with a keyring login. Use cli:codex
