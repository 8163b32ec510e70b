"""Runs debugpy's adapter."""

import contextlib
import runpy
import socket
import sys

# The project's own modules must not stand in for the adapter's.
sys.path[:] = [folder for folder in sys.path if folder]


class PromptSocket(socket.socket):
    """The debuggee sends a header and its body apart, and holds the body back for 40 ms unless the header is
    acknowledged at once. Linux forgets this option after each use."""

    def recv_into(self, *arguments: object) -> int:
        received = super().recv_into(*arguments)
        with contextlib.suppress(OSError):
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return received


if hasattr(socket, "TCP_QUICKACK"):
    socket.socket = PromptSocket
runpy.run_module("debugpy.adapter", run_name="__main__", alter_sys=True)
