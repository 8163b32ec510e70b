"""Records each exception that passes from a tool into the SDK, which keeps only its message. See exceptions.rs."""

from __future__ import annotations

import dis
import importlib.machinery
import json
import os
import re
import runpy
import sys
import traceback
from types import CodeType, TracebackType

SDK = re.compile(r"[\\/](mcp[\\/]server|fastmcp)[\\/]")
PLUMBING = re.compile(SDK.pattern + r"|[\\/](anyio|asyncio|concurrent)[\\/]")
REFUSALS = {"ToolError", "ResourceError", "McpError", "MCPError"}
FAULTS = (AttributeError, IndexError, KeyError, MemoryError, NameError, TypeError, UnboundLocalError, ZeroDivisionError)
ALWAYS_FAULTS = (AssertionError, NotImplementedError, RecursionError, RuntimeError)
TOOL_ID = 4


def own_frames(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry:
        if not PLUMBING.search(entry.tb_frame.f_code.co_filename):
            entries.append(entry)
        entry = entry.tb_next
    return entries


def kind_of(error: BaseException, frames: list[TracebackType]) -> str:
    if REFUSALS & {kind.__name__ for kind in type(error).__mro__}:
        return "refusal"
    if type(error) in ALWAYS_FAULTS:
        return "fault"
    code = frames[-1].tb_frame.f_code
    *before, last = [step.opname for step in dis.get_instructions(code) if step.offset <= frames[-1].tb_lasti]
    file = code.co_filename
    is_standard = file.startswith((os.path.dirname(os.__file__), "<frozen")) and "-packages" not in file
    if last == "RAISE_VARARGS" and not is_standard:
        branches = any(re.search("JUMP|FOR_ITER|RETURN_VALUE|RETURN_CONST", name) for name in before)
        return "other" if branches or len(frames) > 1 else "fault"
    if type(error) in FAULTS:
        return "fault"
    return "value" if isinstance(error, (ValueError, OverflowError)) and not hasattr(error, "errors") else "other"


def record(code: CodeType, _offset: int, error: BaseException) -> None:
    if not isinstance(error, Exception) or not SDK.search(code.co_filename):
        return
    try:
        frames = own_frames(error)
        # A result that breaks its schema fails inside the SDK, and has no frame of the tool's.
        if not frames and not hasattr(error, "errors"):
            return
        places = traceback.format_list([traceback.extract_tb(frame, 1)[0] for frame in frames[-8:]])
        text = "".join(places + traceback.format_exception_only(error))
        entry = {"kind": kind_of(error, frames) if frames else "other", "message": str(error), "traceback": text}
        with open(os.environ["HELVE_EXCEPTIONS"], "a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
    except Exception:  # The server must run as it would without this file.
        pass


if hasattr(sys, "monitoring") and sys.monitoring.get_tool(TOOL_ID) is None:
    sys.monitoring.use_tool_id(TOOL_ID, "helve")
    sys.monitoring.register_callback(TOOL_ID, sys.monitoring.events.RAISE, record)
    sys.monitoring.set_events(TOOL_ID, sys.monitoring.events.RAISE)
    with open(os.environ["HELVE_EXCEPTIONS"], "a", encoding="utf-8") as loaded:
        loaded.write("\n")

# This file hides the one that the installation may have.
others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if hidden and hidden.origin:
    runpy.run_path(hidden.origin)
