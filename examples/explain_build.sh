#!/bin/sh
# Says why a build failed. Usage: explain_build.sh BUILD_LOG
# Exits with 0 for an explanation, 75 for one that says to retry, and else as fast-rlm did.
set -eu

if [ -n "${CLAUDE_CODE_OAUTH_TOKEN-}" ]; then
  unset ANTHROPIC_API_KEY
  allow_key=
elif [ -n "${ANTHROPIC_API_KEY-}" ]; then
  allow_key=--cli-allow-api-key
else
  echo "Set CLAUDE_CODE_OAUTH_TOKEN (from 'claude setup-token') or ANTHROPIC_API_KEY" >&2
  exit 2
fi

schema='{
  "type": "object",
  "properties": { "cause": { "type": "string" }, "flaky": { "type": "boolean" } },
  "required": ["cause", "flaky"]
}'

status=0
fast-rlm "Why did this build fail? It is flaky if the same commit could pass on a second try." \
  --input-file "${1:?Name the build log}" --output-schema "$schema" \
  --primary-agent "cli:claude-code?model=sonnet" ${allow_key:+"$allow_key"} \
  --max-money-spent 0.5 --run-timeout-ms 600000 --json >diagnosis.json || status=$?

case $status in
  0)
    # A runner obeys ##[…] anywhere in a line, so the model's text keeps every # as a JSON escape.
    jq -c .results diagnosis.json | sed 's/#/\\u0023/g'
    if jq -e .results.flaky diagnosis.json >/dev/null; then exit 75; fi
    ;;
  2) echo "No diagnosis: this step is set up wrongly. Nothing was spent." >&2 ;;
  3) echo "No diagnosis: a limit was reached. Any best effort is in diagnosis.json." >&2 ;;
  *) echo "No diagnosis: the run failed or was interrupted." >&2 ;;
esac
exit "$status"
