# shellcheck shell=bash
# The real test runners and debuggers, for the tests and the benchmark. It needs common.sh.

need_runners() {
  conda_env python python=3.13 debugpy pytest pytest-cov pytest-xdist && conda_env go delve=1.26 go-nocgo=1.26
}

need_debuggers() { need_runners && { have lldb-dap || debian_package lldb-dap-19 lldb-19; }; }
