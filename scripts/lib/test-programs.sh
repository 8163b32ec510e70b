# shellcheck shell=bash disable=SC2154
# Installs the programs that only scripts/test needs. It needs common.sh, model.sh, editor.sh and debuggers.sh.

linters=(cargo-machete=0.9 cargo-deny=0.19 shellcheck actionlint)

# need_linter NAME: installs its conda-forge package if it is missing.
need_linter() {
  local package
  have "$1" && return
  for package in "${linters[@]}"; do
    [ "${package%%=*}" != "$1" ] || conda_env "${1#cargo-}" "$package" || return 1
  done
}

need_keychain() { debian_package gnome-keyring-daemon gnome-keyring && debian_package dbus-run-session dbus; }

# Starts the private Ollama, and gives it a tiny model.
need_test_model() { start_ollama && ensure_model smollm2-135m HuggingFaceTB/SmolLM2-135M-Instruct; }

# Installs versions 1 and 2 of Python's MCP SDK, and tells the tests where they are.
need_python_sdks() {
  export MCP_PYTHON MCP2_PYTHON
  MCP_PYTHON=$(conda_env mcp python=3.13 'mcp>=1.24,<2' && command -v python) &&
    MCP2_PYTHON=$(pip_env mcp2 "$MCP_PYTHON" mcp==2.4.1)
}

need_proxy_agents() { need_peers opencode-ai@1.19.5; }

# Installs all of them ahead of the steps that use them. One that fails does not hold up the rest.
install_test_programs() (
  local package
  set +e
  trap stop_models EXIT
  for package in "${linters[@]}"; do need_linter "${package%%=*}"; done
  debian_package bwrap bubblewrap
  need_keychain
  need_editor
  need_debuggers
  need_python_sdks
  need_node && npm_install "$repo/evals/suites" && npm_install "$repo/vscode-ext" && need_proxy_agents
  need_test_model
)
