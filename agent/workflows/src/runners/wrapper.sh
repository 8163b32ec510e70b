#!/usr/bin/env bash
# Stands first on a check's PATH, under the name of the program that it runs.

set -o pipefail
program=${0##*/} hooks=${0%/bin/*}
PATH=:$PATH
PATH=${PATH//":$hooks/bin"/}
PATH=${PATH#:}

run_go() {
  local first=(test) output='"Output":"((\\.|[^"\\])*)"' line
  shift
  if [ "${1:-}" = -C ]; then first+=("${@:1:2}") && shift 2; fi
  case " $* " in
    *' -c '* | *' -list'* | *' -bench'*) go "${first[@]}" "$@" ;;
    *' -json '*) go "${first[@]}" "$@" | tee "$HELVE_RESULTS/go-$$" ;;
    *)
      # printf knows JSON's escapes, so the output reads as that of `go test -v`.
      go "${first[@]}" -json "$@" | tee "$HELVE_RESULTS/go-$$" | while IFS= read -r line; do
        if [[ $line =~ $output ]]; then printf -- "${BASH_REMATCH[1]//%/%%}"; fi
      done
      ;;
  esac
}

# Stable Rust has no other format than its text, and the quiet one names no test.
run_cargo() {
  local words=() word
  for word; do
    case $word in
      --no-run | --list) exec cargo "$@" ;;
      -q | --quiet) ;;
      *) words+=("$word") ;;
    esac
  done
  CARGO_TERM_QUIET=false CARGO_TERM_COLOR=never cargo "${words[@]}" 2>&1 | tee "$HELVE_RESULTS/cargo-$$"
}

# A runner that a test starts is not the check's.
if [ -z "${HELVE_RESULTS:-}" ] || [ -n "${HELVE_IN_TEST:-}${PYTEST_CURRENT_TEST:-}" ]; then exec "$program" "$@"; fi
case "$program ${1:-} ${2:-}" in
  # The command may have set its own PYTHONPATH.
  py*) PYTHONPATH=$hooks/python${PYTHONPATH:+:$PYTHONPATH} exec "$program" "$@" ;;
  'go test '*) HELVE_IN_TEST=1 run_go "$@" ;;
  'cargo test '* | 'cargo +'*' test') HELVE_IN_TEST=1 run_cargo "$@" ;;
  *) exec "$program" "$@" ;;
esac
