# opencode speaks ACP itself. Its one agent denies every tool, so it needs no read-only mode.
extends: cli:opencode
args: [acp, --pure, --print-logs, --log-level=INFO, --hostname=127.0.0.1, --port=0]
efforts: []
# It also listens on a port, where a client could turn the tools back on.
env: { OPENCODE_SERVER_PASSWORD: "{{token}}" }
config_files:
  ../config/opencode/opencode.json: { model: "{{model}}" }
# A reply that was cut ends as any other. It asks for this many tokens, or the model's limit if lower.
output_limit: 32000
# It retries without end, and only its log shows a failed or repeated request.
stop_on:
  - { match: { stderr: { regex: message="stream error" } }, wait_ms: 300 }
  - { match: { stderr: { regex: "message=stream " } }, times: 3 }
ignore_stderr: level=INFO|message=process
errors:
  - match: { event.stderr: { regex: "message=stream " } }
    failure: transient
    hint: Its replies were cut off, or the model kept asking for a tool; none ran.
