# shellcheck shell=bash
# Shared by the scripts: where things are cached, how they speak, and how they install programs.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${HELVE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/helve-dev}
mkdir -p "$cache"

if [ -t 2 ] && [ -z "${NO_COLOR:-}" ]; then
  bold=$'\e[1m' red=$'\e[1;31m' plain=$'\e[0m'
else
  bold='' red='' plain=''
fi

step() { printf '\n%s==> %s%s\n' "$bold" "$*" "$plain" >&2; }
say() { printf '%s\n' "$*" >&2; }
warn() { printf '%s%s%s\n' "$red" "$*" "$plain" >&2; }
die() { warn "$*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

need_rust() {
  have cargo || die "Rust 1.95 or later is needed. Install it with rustup, then run this again."
  have cc || [ "${OS:-}" = Windows_NT ] || die "A C compiler is needed (build-essential, or Xcode's command-line tools)."
}

# Prints the path of a program that installs conda-forge packages, fetching micromamba if there is none.
conda_tool() {
  local tool platform
  for tool in micromamba mamba conda "$cache/micromamba"; do
    if have "$tool"; then command -v "$tool"; return; fi
  done
  case "$(uname -sm)" in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    "Darwin x86_64") platform=osx-64 ;;
    "Darwin arm64") platform=osx-arm64 ;;
    *) warn "micromamba has no build for $(uname -sm)."; return 1 ;;
  esac
  download "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform" \
    "$cache/micromamba" || { warn "Install micromamba or conda, then run this again."; return 1; }
  chmod +x "$cache/micromamba"
  printf '%s\n' "$cache/micromamba"
}

# conda_env NAME SPEC...: installs conda-forge packages into the cache, once, and puts them on PATH.
conda_env() {
  local prefix=$cache/env/$1 tool
  shift
  if [ "$(cat "$prefix/.installed" 2>/dev/null)" != "$*" ]; then
    tool=$(conda_tool) || return 1
    say "Installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return 1
    printf '%s' "$*" >"$prefix/.installed"
  fi
  PATH=$prefix/bin:$PATH
}

# pip_env NAME PYTHON PACKAGE...: for what conda-forge lacks. Prints the environment's Python.
pip_env() {
  local prefix=$cache/env/$1 python=$2
  shift 2
  if [ "$(cat "$prefix/.installed" 2>/dev/null)" != "$*" ] || [ ! -x "$prefix/bin/python" ]; then
    "$python" -m venv --clear "$prefix" >&2 && "$prefix/bin/pip" install --quiet "$@" >&2 || return 1
    printf '%s' "$*" >"$prefix/.installed"
  fi
  echo "$prefix/bin/python"
}

# download URL FILE: FILE appears only when whole, and an interrupted download resumes.
download() {
  [ -f "$2" ] && return
  mkdir -p "$(dirname "$2")"
  say "Downloading $(basename "$2")"
  curl --fail --location --progress-bar --retry 3 --connect-timeout 30 --speed-limit 1024 --speed-time 60 \
    --continue-at - --output "$2.part" "$1" || return 1
  mv "$2.part" "$2"
}

# Asks a service on this machine, never through a proxy.
local_get() { curl --silent --fail --noproxy '*' --max-time 2 "$@"; }

target_folder() {
  cargo metadata --manifest-path "$repo/Cargo.toml" --format-version 1 --no-deps |
    sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}

# The conformance suite and the Inspector need Node 22.19.
need_node() {
  node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2219 ? 1 : 0)' \
    2>/dev/null || conda_env node 'nodejs=22.22'
}

# npm_install FOLDER: installs its locked packages, unless that has been done since the lock last changed.
npm_install() {
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] ||
    npm --prefix "$1" ci --ignore-scripts --no-audit --no-fund
}

# need_peers PACKAGE...: installs other agents from npm into the cache, and tells the tests where they are.
need_peers() {
  export HELVE_PEERS=$cache/peer-agents
  npm install --silent --prefix "$HELVE_PEERS" --ignore-scripts --no-audit --no-fund @openai/codex@0.177.3 "$@"
}

# debian_package PROGRAM PACKAGE: installs the package if the program is missing, where that needs no password.
debian_package() {
  local as_root=(env)
  have "$1" && return
  [ "$(id -u)" -eq 0 ] || as_root=(sudo --non-interactive env)
  have apt-get && "${as_root[@]}" apt-get -o DPkg::Lock::Timeout=400 -qq update &&
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=400 -qq install --yes \
      --no-install-recommends "$2" >/dev/null
}

# offline COMMAND...: runs it with loopback only, where that can be had, so that it meets none of this machine's servers.
offline() {
  if debian_package ip iproute2 && unshare --map-root-user --net true 2>/dev/null; then
    unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
  else
    "$@"
  fi
}
