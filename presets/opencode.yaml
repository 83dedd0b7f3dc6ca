# opencode with a private config that denies every tool. Its login file is used where it is.
command: opencode
min_version: 1.19.0
tested_versions: 1.19.5
args: [run, --format, json, --pure, --print-logs, --log-level, ERROR, --agent, rlm, --title, rlm]
model_flag: -m
permission_mode_flag: null
system_prompt_file: ../config/opencode/system.md

# The user's providers, from each place that opencode looks, weakest first.
values:
  config_home: ["{{env.XDG_CONFIG_HOME}}", "{{home}}/.config"]
  global_old: { file: "{{config_home}}/opencode/config.json" }
  global_json: { file: "{{config_home}}/opencode/opencode.json" }
  global_jsonc: { file: "{{config_home}}/opencode/opencode.jsonc" }
  named: { file: "{{env.OPENCODE_CONFIG}}" }
  home_json: { file: "{{home}}/.opencode/opencode.json" }
  home_jsonc: { file: "{{home}}/.opencode/opencode.jsonc" }
  folder_json: { file: "{{env.OPENCODE_CONFIG_DIR}}/opencode.json" }
  folder_jsonc: { file: "{{env.OPENCODE_CONFIG_DIR}}/opencode.jsonc" }
  inline: { json: "{{env.OPENCODE_CONFIG_CONTENT}}" }
  written:
    path: provider
    value:
      ...:
        - "{{global_old}}"
        - "{{global_json}}"
        - "{{global_jsonc}}"
        - "{{named}}"
        - "{{home_json}}"
        - "{{home_jsonc}}"
        - "{{folder_json}}"
        - "{{folder_jsonc}}"
        - "{{inline}}"
  providers:
    # A relative {file:…} depends on where it was written. Asking opencode takes seconds.
    - when: { written: { regex: '\{file:[^/~]' } }
      run: [debug, config, --pure]
      path: provider
    - "{{written}}"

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
  reasoning: part.tokens.reasoning
  cost: part.cost
finished: { type: step_finish, part.reason: stop }
truncated: { type: step_finish, part.reason: length }
error_flag: { path: error, message_path: [error.data.message, error.name] }
native_tool_events:
  - { type: tool_use, part.tool: { not: invalid }, part.state.status: completed }
# opencode has no limit on its own retries that can be set, so it is ended instead.
stop_on:
  - match: { stderr: { regex: message="stream error" } }
  - match: { type: step_finish, part.reason: unknown }
  - { match: { type: step_finish, part.reason: tool-calls }, times: 3 }
errors:
  - { match: { event.error.name: ContextOverflowError }, failure: too_long }
  - match: [{ event.error.name: ProviderAuthError }, { event.error.data.statusCode: [401, 403] }]
    failure: fatal
    hint: Log in with `opencode auth login`.
  - match: { stderr: { regex: ModelNotFound } }
    failure: fatal
    hint: "`opencode models` lists the ids that ?model= can take."
  - { match: { event.part.reason: [unknown, tool-calls] }, failure: transient }
  - { match: { event: { exists: false }, exit: { not: { regex: ^SIG } } }, failure: fatal }
