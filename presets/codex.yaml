# Codex in a private home. Its last tools go with a model catalog derived from the installed one.
command: codex
min_version: 0.172.0
tested_versions: 0.177.4
args: [exec, --json, --skip-git-repo-check, --ephemeral, "-"]
model_flag: -m
efforts: [none, minimal, low, medium, high, xhigh, max]
plain_effort: "{{low_effort}}" # only for a model that is known to take it
image_flag: --image
permission_mode_flag: --sandbox
system_prompt_file: ../system.md

user_settings: codex
env:
  HOME: "{{dir}}/home"
  CODEX_HOME: "{{dir}}/home/codex"
links:
  ../home/codex/auth.json: "{{codex_home}}/auth.json"
  ../home/codex/.env: "{{codex_home}}/.env"
  # Cloud credentials that a provider of the user's looks for in the home.
  ../home/.aws: "{{home}}/.aws"
  ../home/.azure: "{{home}}/.azure"
  ../home/.config/gcloud: "{{home}}/.config/gcloud"
  # macOS finds the keychain through the home.
  ../home/Library/Keychains: "{{home}}/Library/Keychains"
  ../home/Library/Preferences/com.apple.security.plist: "{{home}}/Library/Preferences/com.apple.security.plist"
config_files:
  ../catalog.json:
    models:
      - ...: "{{model_entry}}"
        tool_mode: null
        multi_agent_version: null
        apply_patch_tool_type: null
        experimental_supported_tools: []
        supports_search_tool: false
  ../home/codex/config.toml:
    model_instructions_file: "{{dir}}/system.md"
    model_catalog_json: "{{dir}}/{{catalog_name}}"
    model_reasoning_effort: "{{effort}}"
    model_provider: "{{provider_id}}"
    model_providers: "{{providers}}"
    chatgpt_base_url: "{{user.chatgpt_base_url}}"
    approval_policy: never
    sandbox_mode: read-only
    web_search: disabled
    project_doc_max_bytes: 0
    project_root_markers: []
    include_permissions_instructions: false
    include_environment_context: false
    include_apps_instructions: false
    include_collaboration_mode_instructions: false
    check_for_update_on_startup: false
    analytics: { enabled: false }
    history: { persistence: none }
    agents: { enabled: false }
    skills:
      include_instructions: false
      bundled: { enabled: false }
      config: "{{disabled_skills}}"
    tools:
      experimental_request_user_input: { enabled: false }
      update_plan: { enabled: false }
    features:
      shell_tool: false
      shell_snapshot: false
      view_image: false
      image_generation: false
      goals: false
      sleep_tool: false
      apps: false
      plugins: false
      tool_suggest: false
      hooks: false
      code_mode_host: false
      incremental_tools: false # would send the system prompt twice
      unbounded_connection_retries: false

login: { args: [login, status], hint: "Run `codex login`" }
forbid_env: [CODEX_API_KEY, CODEX_ACCESS_TOKEN]
cases:
  # The keyring files a login under its CODEX_HOME, so the user's own has to be used.
  - when: { in_keyring: true }
    env: { CODEX_HOME: "{{codex_home}}" }
    args: [--ignore-user-config, --ignore-rules]
    config_args:
      flag: -c
      from: ../home/codex/config.toml
      settings: { cli_auth_credentials_store: auto }

extract: { kind: jsonl, match: { type: item.completed, item.type: agent_message }, path: item.text }
reasoning:
  kind: jsonl
  match: { type: item.completed, item.type: reasoning }
  path: item.text
  join: true
usage:
  match: { type: [turn.completed, request.completed] }
  sum: true
  input: usage.input_tokens
  output: usage.output_tokens
  cached: usage.cached_input_tokens
  cache_write: usage.cache_write_input_tokens
  reasoning: usage.reasoning_output_tokens
finished: { type: turn.completed }
truncated: { type: turn.failed, error.message: { regex: "reason: max_output_tokens" } }
# Once either window is full, codex draws on credits that were bought. Only app-server reports it.
extra_usage:
  - { credits.hasCredits: true, credits.unlimited: false, "*.usedPercent": { regex: '^\d{3}' } }
hides_extra_usage: true
error_flag: { path: error.message }
native_tool_events:
  - type: [item.started, item.completed]
    item.type: { not: [agent_message, reasoning, error, file_change] }
  - { type: item.completed, item.type: file_change, item.status: completed }
# codex asks again, without end, for as long as the model calls a tool that is not there.
stop_on:
  - { match: { stderr: { regex: "tools::router" } }, times: 3 }
  - { match: { type: request.completed }, times: 4 }
ignore_stderr: could not create PATH aliases
errors:
  - { match: { stderr: { regex: input_too_large } }, failure: too_long }
  - match: [{ message: { regex: "tools::router" } }, { event.type: request.completed }]
    failure: transient
    hint: The model kept asking for a tool; none ran.
  # codex gives the body of a 400 with no status.
  - match: { catalog_name: { exists: true }, message: { regex: invalid_request_error } }
    failure: rejected
    fallback: true
    hint: If the service refuses this form of request, try cli:codex-stock with the same model.
  - { match: { message: { regex: invalid_request_error } }, failure: rejected, fallback: true }

warm:
  transport: codex-app-server
  # app-server cannot be told to ignore the user's config, and takes no key from the environment.
  when:
    in_keyring: false
    env.CODEX_API_KEY: { exists: false }
  args: [app-server]
  hides_extra_usage: false
  config_files:
    ../home/codex/config.toml: { model_instructions_file: null, model_reasoning_effort: null }
  session: { config: { model_reasoning_effort: "{{effort}}" } }

web_search:
  config_files:
    ../home/codex/config.toml: { web_search: live }
  allowed_tool_events: [{ item.type: web_search }]

drive:
  config_files:
    ../home/codex/config.toml:
      mcp_servers:
        rlm:
          url: "{{mcp_url}}"
          bearer_token_env_var: RLM_MCP_TOKEN
          required: true
          default_tools_approval_mode: approve
          tool_timeout_sec: 86400
  allowed_tool_events: [{ item.type: mcp_tool_call }] # there is no other server
