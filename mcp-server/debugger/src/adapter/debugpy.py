"""Runs debugpy's adapter."""

import runpy
import sys

# The project's own modules must not stand in for the adapter's.
sys.path.remove("")
runpy.run_module("debugpy.adapter", run_name="__main__", alter_sys=True)
