name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task compile "$TARGET"
      - name: Run the demo with an empty home, and neither Deno nor Node on PATH
        run: env -i HOME="$(mktemp -d)" PATH=/usr/bin:/bin "dist/$TARGET/fast-rlm" demo
      - run: tar -czf "fast-rlm-$TARGET.tar.gz" LICENSE -C "dist/$TARGET" fast-rlm THIRD_PARTY_LICENSES.txt
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: fast-rlm-*.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: npm pack --pack-destination dist
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
