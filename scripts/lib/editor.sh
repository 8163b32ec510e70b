# shellcheck shell=bash
# Real VS Code for the extension's tests, pictures and benchmark. It needs common.sh.

# Installs code-server and Chromium, and tells the tests where they are.
need_editor() {
  # In a subshell, so that code-server's own Node stays off PATH.
  (conda_env code-server code-server=4.114.0) || return 1
  if [ -z "${HELVE_CHROMIUM:-}" ]; then
    debian_package chromium chromium && debian_package fc-list fontconfig || return 1
    HELVE_CHROMIUM=$(command -v chromium)
  fi
  # shellcheck disable=SC2154
  export HELVE_CHROMIUM HELVE_CODE_SERVER=$cache/env/code-server
}

# package_for_tests BINARY: packs the extension around it.
package_for_tests() {
  local folder
  folder=$(target_folder)/extension
  mkdir -p "$folder"
  # Without its debug information it packs and installs several times sooner.
  strip -o "$folder/helve" "$1"
  export HELVE_BIN=$1 HELVE_VSIX=$folder/helve.vsix
  # shellcheck disable=SC2154
  node "$repo/vscode-ext/tools/package.js" "$folder/helve" "$HELVE_VSIX" >/dev/null
}
