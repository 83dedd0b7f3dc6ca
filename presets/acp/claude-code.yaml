# The bridge runs the user's own claude, with the variables and settings of cli:claude-code.
extends: cli:claude-code
bridge_pkg: "@agentclientprotocol/claude-agent-acp@0.117.1"
readonly_mode: default # with no tools, plan mode would only add its reminder to each request
env: { CLAUDE_CODE_EXECUTABLE: "{{program}}", ANTHROPIC_MODEL: "{{model}}" }
session:
  _meta:
    systemPrompt: "{{system}}"
    claudeCode:
      options:
        title: rlm # or a request is spent on one
        tools: []
        settingSources: []
        settings: "{{dir}}/settings.json"
        strictMcpConfig: true
        persistSession: false
        verbatimPrompts: true
        extraArgs: { safe-mode: null, disable-slash-commands: null }
truncated: { error.message: { regex: output token maximum } }
extra_usage:
  - { _meta._claude/rateLimit.isUsingOverage: true }
  - { _meta._claude/rateLimit.overageInUse: true }
ignore_stderr: ^(\[session/|Unexpected case)
errors:
  - {
      match: { message: { regex: '"errorKind":"server_error"' } },
      failure: transient,
      fallback: true,
    }
