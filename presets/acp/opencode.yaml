# opencode speaks ACP itself. Its one agent denies every tool, so it needs no read-only mode.
extends: cli:opencode
args: [acp, --pure, --hostname=127.0.0.1, --port=0]
efforts: []
# It also listens on a port, where a client could turn the tools back on.
env: { OPENCODE_SERVER_PASSWORD: "{{token}}" }
config_files:
  ../config/opencode/opencode.json: { model: "{{model}}" }
