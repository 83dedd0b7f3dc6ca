# Gemini CLI speaks ACP itself, and that is how cli:gemini is kept running.
extends: cli:gemini
args: [--acp]
