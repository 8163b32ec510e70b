name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    name: Every suite, on Linux
    runs-on: ubuntu-22.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      - uses: Swatinem/rust-cache@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/helve-dev
          key: tools-${{ hashFiles('scripts/lib/*') }}
      - run: .ci/run
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories

  other-systems:
    name: Unit tests and the file tools, on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      # The tool cases are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --locked --lib --bins
      - run: cargo run --locked --package helve -- tools test mcp-server/tools/cases/{edit,read-encodings,read-lines}.json
