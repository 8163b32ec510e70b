# shellcheck shell=bash disable=SC2154
# The binary that users get, and that benchmarks measure. Needs common.sh.

host_target() { rustc --version --verbose | sed -n 's/^host: //p'; }

# A program needs the glibc that it was linked against, so this links against 2.17, the oldest that Rust supports.
use_old_glibc() {
  local machine platform compiler name=${1//-/_}
  machine=$(uname -m)
  platform=linux-${machine#x86_}
  compiler=$cache/env/glibc/bin/$machine-conda-linux-gnu-gcc
  (conda_env glibc "gcc_impl_$platform=14" "sysroot_$platform=2.17") || die "glibc 2.17 could not be installed."
  # Otherwise the binary would look for its libraries in this machine's cache.
  sed -i 's/-rpath [^ }]*//' "$cache"/env/glibc/lib/gcc/*/*/specs
  export "CC_$name=$compiler" "CARGO_TARGET_${name^^}_LINKER=$compiler"
}

# Sets HELVE_BIN to the `dist` build, unless it names a binary already.
need_dist() {
  local target order=()
  [ -z "${HELVE_BIN:-}" ] || return 0
  target=$(host_target)
  [[ $target != *-linux-gnu ]] || order=(-C "link-arg=-T$repo/scripts/lib/code-order.ld")
  (
    [[ $target != *-linux-gnu ]] || use_old_glibc "$target"
    # Messages of panics name source files, and should not name the builder's home.
    export CARGO_ENCODED_RUSTFLAGS=--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo
    if [[ $target != *-msvc ]]; then
      printf -v CFLAGS -- '-ffile-prefix-map=%q=%s ' "${CARGO_HOME:-$HOME/.cargo}" cargo "$(target_folder)" target
      export CFLAGS CC_SHELL_ESCAPED_FLAGS=1
    fi
    cargo rustc --profile dist --locked --manifest-path "$repo/Cargo.toml" --package helve --bin helve \
      --target "$target" -- ${order[@]+"${order[@]}"}
  )
  HELVE_BIN=$(target_folder)/$target/dist/helve
  [[ $target != *-windows-* ]] || HELVE_BIN+=.exe
  export HELVE_BIN
}
