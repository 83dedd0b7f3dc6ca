name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the tests a network of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the compile runtime, so that the tests run the binary
        run: npx -y deno@2.9.6 task compile x86_64-unknown-linux-gnu
      - run: bash .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - name: Install as the README says
        run: npm install --global "./$(npm pack --silent)"
      - run: fast-rlm demo
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno install --frozen
      - run: deno task test:quick
      - run: npm install --global @anthropic-ai/claude-code @openai/codex opencode-ai @google/gemini-cli
      - name: Check that each one starts, since --all passes over a missing one
        run: for cli in claude codex opencode gemini; do "$cli" --version; done
      - run: fast-rlm verify --all --offline
