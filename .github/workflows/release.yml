name: Release

# A tag makes a draft release. Started by hand, it only builds the packages.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  package:
    name: Package for ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x64, os: ubuntu-24.04 }
          - { name: linux-arm64, os: ubuntu-24.04-arm }
          - { name: darwin-x64, os: macos-15-intel }
          - { name: darwin-arm64, os: macos-15 }
          - { name: win32-x64, os: windows-2025 }
          - { name: win32-arm64, os: windows-11-arm }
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
      - run: scripts/package
      - run: mv helve.vsix helve-${{ matrix.name }}.vsix
      - name: Run the file tools' cases with the binary from the archive
        run: |
          tar -xzf helve-*.tar.gz --strip-components=1
          ./helve tools test mcp-server/tools/cases/{edit,read-encodings,read-lines}.json
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            helve-*.tar.gz
            helve-*.vsix

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum helve-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" helve-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
