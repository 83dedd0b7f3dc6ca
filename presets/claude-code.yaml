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
  - --safe-mode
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
system_prompt_file: ../system.md
# client_composed keeps @path and /command in the data as text.
prompt_template:
  type: user
  client_composed: true
  message: { role: user, content: "{{prompt}}" }

values:
  config_folder: ["{{env.CLAUDE_CONFIG_DIR}}", "{{home}}/.claude"]
  user: { file: "{{config_folder}}/settings.json" }
  user_env: { value: { ...: ["{{env}}", "{{user.env}}"] } }

# Of the user's settings, only what decides how the model is reached.
config_files:
  ../settings.json:
    apiKeyHelper: "{{user.apiKeyHelper}}"
    awsAuthRefresh: "{{user.awsAuthRefresh}}"
    awsCredentialExport: "{{user.awsCredentialExport}}"
    gcpAuthRefresh: "{{user.gcpAuthRefresh}}"
    modelOverrides: "{{user.modelOverrides}}"
env:
  ...: "{{user_env}}"
  CLAUDECODE: null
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

forbid_env: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN]
minimal_args: [--bare]
minimal_requires_env: [ANTHROPIC_API_KEY]
cases:
  - when: { user.apiKeyHelper: { exists: true } }
    api_key: apiKeyHelper (in {{config_folder}}/settings.json)
  - when: { user_env.ANTHROPIC_CUSTOM_HEADERS: { regex: '(^|\n)\s*(x-api-key|authorization)\s*:' } }
    api_key: a key in ANTHROPIC_CUSTOM_HEADERS
  - when: { user_env.CLAUDE_CODE_USE_BEDROCK: &on { regex: ^(1|true|yes|on)$ } }
    notice: CLAUDE_CODE_USE_BEDROCK is set, so claude bills Amazon Bedrock, not your login
  - when: { user_env.CLAUDE_CODE_USE_VERTEX: *on }
    notice: CLAUDE_CODE_USE_VERTEX is set, so claude bills Google Vertex AI, not your login
  - when: { user_env.CLAUDE_CODE_USE_FOUNDRY: *on }
    notice: CLAUDE_CODE_USE_FOUNDRY is set, so claude bills Microsoft Foundry, not your login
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
finished: { type: result, stop_reason: { not: refusal } }
truncated:
  - { type: result, api_error: max_output_tokens }
  - { type: result, is_error: true, result: { regex: output token maximum } }
error_flag: { path: is_error, message_path: [result, errors] }
native_tool_events:
  - type: user
    message.content.*.type: tool_result
    message.content.*.content: { not: { regex: ^<tool_use_error>|requested permissions } }
errors:
  - { match: { event.api_error: usage_limit_reached }, failure: usage_limit }
  - { match: { event.api_error: prompt_too_long }, failure: too_long }
  - match: [{ event.api_error: no_credential }, { event.api_error_status: [401, 403] }]
    failure: fatal
    hint: Log in with `claude auth login`, or set CLAUDE_CODE_OAUTH_TOKEN.
  - match: { event.api_error_status: 404 }
    failure: fatal
    hint: Check the id after ?model=.
  - match: { event.subtype: error_max_turns }
    failure: transient
    hint: The model asked for a tool; none ran.
  - match:
      - { event.api_error: [connection_failed, request_timeout] }
      - { event.api_error_status: { regex: ^(408|429|5..)$ } }
    failure: transient
    fallback: true # older versions mark a usage limit only in its message
  - match:
      event.terminal_reason: api_error
      event.api_error_status: null
      event.stop_reason: { not: refusal }
    failure: transient
    fallback: true
