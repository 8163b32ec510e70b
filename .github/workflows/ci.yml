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

  package:
    name: Test and package for ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x64, os: ubuntu-22.04, binary: helve }
          - { name: darwin-arm64, os: macos-15, binary: helve }
          - { name: win32-x64, os: windows-2025, binary: helve.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      # The tool cases are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --locked --lib --bins
      - run: cargo build --profile dist --locked --package helve
      - name: Run the file tools' cases with the binary that is packaged
        run: target/dist/${{ matrix.binary }} tools test mcp-server/tools/cases/{edit,read-encodings,read-lines}.json
      - run: npm --prefix vscode-ext ci --ignore-scripts
      - run: node vscode-ext/tools/package.js target/dist/${{ matrix.binary }} helve-${{ matrix.name }}.vsix
      - uses: actions/upload-artifact@v4
        with:
          name: helve-${{ matrix.name }}
          path: |
            target/dist/${{ matrix.binary }}
            helve-${{ matrix.name }}.vsix
