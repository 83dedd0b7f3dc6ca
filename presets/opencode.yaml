# opencode with a private config that denies every tool. Its login file is used where it is.
command: opencode
min_version: 1.18.33
tested_versions: 1.19.5
args:
  - run
  - --format=json
  - --pure
  - --print-logs
  - --log-level=ERROR
  - --agent=rlm
  - --title=rlm
  - --variant={{effort}}
model_flag: -m
# A model that has no variant of that name runs as it is.
efforts: [none, minimal, low, medium, high, xhigh, max]
plain_effort: "{{low_effort}}"
permission_mode_flag: null
system_prompt_file: ../config/opencode/system.md

login: { hint: "Run `opencode auth login`, unless your provider's key is in the environment" }

user_settings: opencode
env:
  XDG_CONFIG_HOME: "{{dir}}/config"
  OPENCODE_TEST_HOME: "{{dir}}/home"
  OPENCODE_DB: ":memory:"
  OPENCODE_DISABLE_PROJECT_CONFIG: 1
  OPENCODE_DISABLE_CLAUDE_CODE: 1
  OPENCODE_DISABLE_EXTERNAL_SKILLS: 1
  OPENCODE_DISABLE_MODELS_FETCH: 1
  OPENCODE_DISABLE_AUTOUPDATE: 1
  OPENCODE_CONFIG: null
  OPENCODE_CONFIG_DIR: null
  OPENCODE_CONFIG_CONTENT: null
  OPENCODE_PERMISSION: null
config_files:
  ../config/opencode/opencode.json:
    provider: "{{providers}}"
    autoupdate: false
    share: disabled
    snapshot: false
    lsp: false
    formatter: false
    compaction: { auto: false, prune: false }
    permission: { "*": deny }
    default_agent: rlm
    agent:
      rlm: { mode: primary, prompt: "{file:./system.md}", permission: { "*": deny } }
      title: { disable: true }
  # Without these two, opencode installs a package at every start.
  ../config/opencode/node_modules/: {}
  ../config/opencode/package-lock.json:
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } }

extract:
  kind: jsonl
  match: { type: text }
  path: part.text
  join: true
  reset: { type: step_start }
usage:
  match: { type: step_finish }
  sum: true
  input: [part.tokens.input, part.tokens.cache.read, part.tokens.cache.write]
  output: [part.tokens.output, part.tokens.reasoning]
  cached: part.tokens.cache.read
  cache_write: part.tokens.cache.write
  reasoning: part.tokens.reasoning
  cost: part.cost
finished: { type: step_finish, part.reason: stop }
truncated: { type: step_finish, part.reason: length }
hides_extra_usage: true
error_flag:
  path: error
  message_path: [error.data.message, error.name, message]
  detail_path:
    - error.data.statusCode
    - error.data.responseHeaders.retry-after
    - error.data.responseBody
    - next # when its own retry is due
native_tool_events:
  - { type: tool_use, part.tool: { not: invalid }, part.state.status: completed }
# opencode has no limit on its own retries that can be set, so it is ended instead.
stop_on:
  - &retrying { match: { stderr: { regex: message="stream error" } }, wait_ms: 300 }
  - &cut_off
    match: [{ type: retry }, { type: step_finish, part.reason: unknown }]
  - { match: { type: step_finish, part.reason: tool-calls }, times: 3 }
ignore_stderr: message=process
errors:
  - { match: { event.error.name: ContextOverflowError }, failure: too_long }
  - match: { event.error.name: ProviderAuthError }
    failure: fatal
    hint: Log in with `opencode auth login`.
  - match: { message: { regex: free tier can only be used } }
    failure: fatal
    hint: opencode's free models refuse an agent that has no tools. Choose another model.
  - match: { stderr: { regex: ModelNotFound } }
    failure: fatal
    hint: "`opencode models` lists the ids that ?model= can take."
  - { match: { event.part.reason: unknown }, failure: transient, hint: The reply was cut off. }
  - match: { event.part.reason: tool-calls }
    failure: transient
    hint: The model kept asking for a tool; none ran.
  # With no error event, opencode was waiting to try again.
  - match:
      - { event.stderr: { exists: true } }
      - { event.type: retry }
      - { event.error.data.isRetryable: true }
    failure: transient
    fallback: true

warm:
  transport: opencode-serve
  args: [serve, --pure, --print-logs, --log-level=ERROR, --hostname=127.0.0.1, --port=0]
  # Each message brings its own system prompt. An empty one here would mean opencode's.
  config_files:
    ../config/opencode/opencode.json: { agent: { rlm: { prompt: " " } } }
  session: { agent: rlm, variant: "{{effort}}" }

web_search:
  env: { OPENCODE_ENABLE_EXA: 1 }
  config_files:
    ../config/opencode/opencode.json: { agent: { rlm: { permission: { websearch: allow } } } }
  allowed_tool_events: [{ part.tool: websearch }]
  stop_on: [*retrying, *cut_off, { match: { part.reason: tool-calls }, times: 10 }]

drive:
  config_files:
    ../config/opencode/opencode.json:
      mcp:
        rlm:
          type: remote
          url: "{{mcp_url}}"
          oauth: false
          timeout: 86400000
          headers: { Authorization: "Bearer {env:RLM_MCP_TOKEN}" }
      agent: { rlm: { permission: { rlm_*: allow } } }
  allowed_tool_events: [{ part.tool: [rlm_repl, rlm_finish] }]
  stop_on: [*retrying, *cut_off, { match: { part.state.status: error }, times: 10 }]
