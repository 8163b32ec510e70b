# shellcheck shell=bash
# The real debuggers, for the tests and the benchmark. It needs common.sh.

need_debuggers() {
  conda_env python python=3.13 debugpy pytest && conda_env go delve=1.26 go-nocgo=1.26 &&
    { have lldb-dap || debian_package lldb-dap-19 lldb-19; }
}
