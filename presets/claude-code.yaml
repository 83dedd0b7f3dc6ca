# Claude Code with no tools, hooks, skills or CLAUDE.md. It keeps the user's home, for the login.
command: claude
min_version: 2.1.259
tested_versions: 2.1.358
args:
  - -p
  - --input-format
  - stream-json
  - --output-format
  - stream-json
  - --verbose
  - --tools
  - ""
  - --setting-sources
  - ""
  - --settings
  - "{{dir}}/settings.json"
  - --strict-mcp-config
  - --disable-slash-commands
  - --no-session-persistence
  - --system-prompt-file
  - "{{dir}}/system.md"
  - --max-turns
  - "1"
model_flag: --model
efforts: [low, medium, high, xhigh, max]
plain_effort: low
system_prompt_file: ../system.md
# client_composed keeps @path and /command in the data as text.
prompt_template:
  type: user
  client_composed: true
  message: { role: user, content: "{{prompt}}" }
image_blocks: true

user_settings: claude-code
# Of the user's settings, only what decides how the model is reached.
config_files:
  ../settings.json:
    apiKeyHelper: "{{user.apiKeyHelper}}"
    awsAuthRefresh: "{{user.awsAuthRefresh}}"
    awsCredentialExport: "{{user.awsCredentialExport}}"
    gcpAuthRefresh: "{{user.gcpAuthRefresh}}"
    modelOverrides: "{{user.modelOverrides}}"
env:
  CLAUDE_CODE_PROMPT_CACHE_TTL: 5m # under a login it would write dearer entries that last an hour
  ...: "{{user_env}}"
  CLAUDECODE: null
  CLAUDE_CODE_EFFORT_LEVEL: "{{effort}}"
  CLAUDE_CODE_SIMPLE: null # would ignore the login
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1
  CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: 1
  CLAUDE_CODE_DISABLE_CURRENT_DATE: 1
  CLAUDE_CODE_DISABLE_ATTACHMENTS: 1
  # One request, to the model that was named.
  CLAUDE_CODE_NO_MODEL_FALLBACK: 1
  CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP: 1
  CLAUDE_CODE_MAX_RETRIES: 0
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: 1
  CLAUDE_CODE_DISABLE_REFUSAL_RETRY: 1
  DISABLE_COMPACT: 1

login: { args: [auth, status], hint: "Run `claude auth login`, or set CLAUDE_CODE_OAUTH_TOKEN" }
forbid_env: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN]
minimal_args: [--bare]
minimal_requires_env: [ANTHROPIC_API_KEY]
cases:
  # It would make claude ignore --mcp-config.
  - { when: { drive: false }, args: [--safe-mode] }
  # No later request starts as this one does, and writing to the cache costs extra.
  - { when: { role: plain }, env: { DISABLE_PROMPT_CACHING: 1 } }
  - { when: { role: plain, effort: low }, env: { MAX_THINKING_TOKENS: 0 } }
  # A token needs no stored login, whose profile would put the account's email in each request.
  - when: { user_env.CLAUDE_CODE_OAUTH_TOKEN: { exists: true } }
    env: { CLAUDE_CONFIG_DIR: "{{dir}}/config" }

# The result event holds only the last part of a reply that the CLI had to continue.
extract:
  kind: jsonl
  match: { type: assistant, error: { exists: false } }
  path: message.content.*.text
  join: true
reasoning: { kind: jsonl, match: { type: assistant }, path: message.content.*.thinking, join: true }
usage:
  match: { type: result }
  input: [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens]
  output: usage.output_tokens
  cached: usage.cache_read_input_tokens
  reasoning: usage.output_tokens_details.thinking_tokens
  cost: total_cost_usd
  model: [model_usage_since_last_result, modelUsage]
finished: { type: result, stop_reason: { not: refusal } }
truncated:
  - { type: result, api_error: max_output_tokens }
  - { type: result, is_error: true, result: { regex: output token maximum } }
extra_usage:
  - { rate_limit_info.isUsingOverage: true }
  - { rate_limit_info.overageInUse: true } # a model that the plan does not cover
error_flag:
  path: is_error
  message_path: [result, errors]
  detail_path: [api_error_status, api_error]
native_tool_events:
  - type: user
    message.content.*.type: tool_result
    message.content.*.content: { not: { regex: ^<tool_use_error>|requested permissions } }
errors:
  - match: { event.subtype: error_max_turns }
    failure: transient
    hint: The model asked for a tool; none ran.
  - { match: { event.stop_reason: refusal }, failure: rejected }
  - { match: { event.terminal_reason: api_error }, failure: transient, fallback: true }

warm: { transport: claude-stream }

web_search:
  args: [--tools, WebSearch, --allowedTools, WebSearch, --max-turns, "10"]
  extract:
    kind: jsonl
    match: { type: assistant, error: { exists: false } }
    path: message.content.*.text
    join: true
    reset: { type: user, message.content.*.type: tool_result }
  # A result does not name its tool, so the tools on offer are checked instead.
  native_tool_events: &offered
    - { subtype: init, tools.*: { regex: ^(?!mcp__rlm__|WebSearch$) } }

drive:
  args:
    - --mcp-config
    - "{{dir}}/mcp.json"
    - --allowedTools
    - mcp__rlm__*
    - --permission-prompts
    - none
    - --include-partial-messages
    - --max-turns
    - "1000"
  env:
    ENABLE_TOOL_SEARCH: false
    ENABLE_CLAUDEAI_MCP_SERVERS: false
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: 1
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: 1
    # A step can wait for hours on its sub-calls.
    MCP_TOOL_TIMEOUT: 86400000
    CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: 0
    CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: 0
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: 1
  config_files:
    ../mcp.json:
      mcpServers:
        rlm:
          type: http
          url: "{{mcp_url}}"
          headers: { Authorization: "Bearer ${RLM_MCP_TOKEN}" }
  early_usage:
    match: { type: stream_event, event.type: message_delta }
    sum: true
    input:
      - event.usage.input_tokens
      - event.usage.cache_read_input_tokens
      - event.usage.cache_creation_input_tokens
    output: event.usage.output_tokens
    cached: event.usage.cache_read_input_tokens
  native_tool_events: *offered
