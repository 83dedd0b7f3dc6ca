name: Newest CLIs

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: npm install --global @anthropic-ai/claude-code @openai/codex opencode-ai @google/gemini-cli
      - name: Check that each one starts, since --all passes over a missing one
        run: for cli in claude codex opencode gemini; do "$cli" --version; done
      - run: deno run -A main.ts verify --all --offline
