#!/usr/bin/env bash
# Stands first on a check's PATH, under the name of the program that it runs.

set -o pipefail
program=${0##*/} hooks=${0%/bin/*}
PATH=:$PATH
PATH=${PATH//":$hooks/bin"/}
PATH=${PATH#:}

case "$program ${1:-} ${2:-}" in
  py*)
    # The command may have set its own.
    export PYTHONPATH=$hooks/python${PYTHONPATH:+:$PYTHONPATH}
    ;;
  'go test '*)
    # printf knows JSON's escapes, so the output reads as that of `go test -v`.
    output='"Output":"((\\.|[^"\\])*)"'
    go test -json "${@:2}" | tee "$hooks/results/go-$$" | while IFS= read -r line; do
      if [[ $line =~ $output ]]; then printf -- "${BASH_REMATCH[1]//%/%%}"; fi
    done
    exit
    ;;
  'cargo test '* | 'cargo +'*' test')
    # Stable Rust has no other format than its text, and the quiet one names no test.
    words=()
    for word; do
      case $word in
        --no-run) exec cargo "$@" ;;
        -q | --quiet) ;;
        *) words+=("$word") ;;
      esac
    done
    CARGO_TERM_QUIET=false CARGO_TERM_COLOR=never cargo "${words[@]}" 2>&1 | tee "$hooks/results/cargo-$$"
    exit
    ;;
esac
exec "$program" "$@"
