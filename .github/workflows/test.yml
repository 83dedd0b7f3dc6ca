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
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the tests a network of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the compile runtime, so that the tests run the binary
        run: npx -y deno@2.9.6 task compile x86_64-unknown-linux-gnu
      - run: bash .ci/run
