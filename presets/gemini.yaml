# Gemini CLI in a private home, whose settings turn off tools, hooks, skills and GEMINI.md.
command: gemini
min_version: 0.61.0
tested_versions: 0.72.0
args: [-o, stream-json]
model_flag: -m
efforts: [low, high]
plain_effort: low
permission_mode_flag: --approval-mode
system_prompt_file: ../system.md
# Data that starts with /init would run as a command.
prompt_template: "Input:\n{{prompt}}"
# gemini exits before a pipe has drained.
stdout_via: file
# Once any @path resolves, even "@.", gemini rewrites the whole prompt: a@b.c becomes "a @b.c".
# It holds a path with an ellipsis to be invalid, so under this name none resolves.
folder_prefix: agent...

login:
  hint: &login >-
    Set GEMINI_API_KEY. Google no longer serves personal logins; with a Code Assist licence, set
    GOOGLE_CLOUD_PROJECT, run `gemini` and log in

user_settings: gemini
env:
  ...: "{{user_env}}"
  GEMINI_CLI_HOME: "{{dir}}/home"
  GEMINI_SYSTEM_MD: "{{dir}}/system.md"
  GEMINI_WRITE_SYSTEM_MD: null
  GEMINI_SANDBOX: null
  # Set when gemini has started us. With them, a call on stdin is taken for an interactive session.
  GEMINI_CLI_IN_SHELL: null
  GEMINI_CLI_NESTED_SESSION: null
  GEMINI_CLI_IDE_WORKSPACE_PATH: null
  GEMINI_CLI_NO_RELAUNCH: true
  GEMINI_CLI_TRUST_WORKSPACE: true
  NO_BROWSER: true
links:
  ../home/.gemini/oauth_creds.json: "{{user_home}}/.gemini/oauth_creds.json"
  ../home/.gemini/gemini-credentials.json: "{{user_home}}/.gemini/gemini-credentials.json"
config_files:
  ../.gemini/.env: "" # ends the search of parent folders
  ../home/.gemini/settings.json:
    security: { auth: { selectedType: "{{login_type}}" } }
    tools: { core: [] }
    context: { includeDirectoryTree: false, memoryBoundaryMarkers: [] }
    skills: { enabled: false }
    hooksConfig: { enabled: false }
    experimental: { enableAgents: false, dynamicModelConfiguration: true }
    # After one 429 or 503, gemini would move to the next model of a chain, which costs more.
    modelConfigs:
      modelChains:
        lite: &alone [{ model: "{{model}}", isLastResort: true, actions: {}, stateTransitions: {} }]
        default: *alone
        preview: *alone
    billing: { overageStrategy: never }
    privacy: { usageStatisticsEnabled: false }
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 }
    model: { maxSessionTurns: 1, disableLoopDetection: true, compressionThreshold: 2 }
    advanced: { ignoreLocalEnv: true }

cases:
  - when: { model: { regex: ^auto } }
    refuse: "{{model}} spends extra requests on choosing a model. Name one, such as gemini-3.8-flash"
  # Each generation has its own control, and rejects the other's. `high` is gemini's default.
  - when: { effort: low, model: { regex: ^gemini-2\.5-(pro|flash$) } }
    config_files:
      ../home/.gemini/settings.json:
        modelConfigs:
          customOverrides:
            - match: { overrideScope: core }
              modelConfig: { generateContentConfig: { thinkingConfig: { thinkingBudget: 512 } } }
  - when: { effort: low, model: { regex: ^gemini-3 } }
    config_files:
      ../home/.gemini/settings.json:
        modelConfigs:
          customOverrides:
            - match: { overrideScope: core }
              modelConfig: { generateContentConfig: { thinkingConfig: { thinkingLevel: LOW } } }

extract: { kind: jsonl, match: { type: message, role: assistant }, path: content, join: true }
usage:
  match: { type: result }
  input: stats.input_tokens
  output: stats.output_tokens
  total: stats.total_tokens
  cached: stats.cached
  model: stats.models
# A reply that was cut ends as a success. gemini sets no limit, so this is that of its models.
output_limit: 65536
# A prompt that is too large ends as a success that used no tokens.
finished: { type: result, status: success, stats.input_tokens: { not: 0 } }
error_flag:
  match: [{ type: result, error: { exists: true } }, { type: error, severity: error }]
  message_path: [error.message, message]
ignore_stderr: color support not detected|Ripgrep is not available
native_tool_events:
  - { type: tool_result, status: success }
# The exit code is the HTTP status modulo 256.
errors:
  - match: { event.status: success, event.stats.input_tokens: 0 }
    failure: too_long
    hint: The prompt is too large.
  - match: { exit: [41, 145, 147] }
    failure: fatal
    hint: *login
  - { match: { exit: 148 }, failure: fatal, hint: Check the id after ?model=. }
  - { match: { exit: 53 }, failure: transient, hint: The model asked for a tool; none ran. }
  - { match: { exit: 144 }, failure: rejected, fallback: true }
  - { match: { exit: [173, 247] }, failure: rate_limit, fallback: true }
  - match: [{ exit: [244, 246, 248] }, { exit: 0, event.type: [result, error] }]
    failure: transient
    fallback: true

warm:
  transport: acp
  min_version: 0.72.0 # earlier ones leave thinking out of the counts that they give over ACP
  args: [--acp]
  config_files:
    ../home/.gemini/settings.json: { model: { maxSessionTurns: -1 } }
  usage:
    match: { stopReason: { exists: true } }
    input: usage.inputTokens
    output: [usage.outputTokens, usage.thoughtTokens]
    cached: usage.cachedReadTokens
    reasoning: usage.thoughtTokens
    model: _meta.quota.model_usage.*.model
  # A stream that is cut ends as a turn that used no tokens.
  finished: { stopReason: end_turn, usage.inputTokens: { regex: "^[1-9]" } }
  # A call to a missing tool shows only as one more request.
  stop_on: [{ match: { sessionUpdate: usage_update }, times: 4 }]

web_search:
  config_files:
    ../home/.gemini/settings.json:
      tools: { core: [google_web_search] }
      model: { maxSessionTurns: 10 }
  extract:
    kind: jsonl
    match: { type: message, role: assistant }
    path: content
    join: true
    reset: { type: tool_result }
  allowed_tool_events: [{ tool_id: { regex: ^google_web_search } }]

drive:
  config_files:
    ../home/.gemini/settings.json:
      mcpServers:
        rlm:
          httpUrl: "{{mcp_url}}"
          headers: { Authorization: Bearer $RLM_MCP_TOKEN }
          trust: true
          timeout: 86400000
      tools: { core: [mcp_rlm_repl, mcp_rlm_finish] }
      model: { maxSessionTurns: 1000 }
  allowed_tool_events: [{ tool_id: { regex: ^mcp_rlm_ } }]
