"""Records each exception that passes from a tool into the SDK, which keeps only its message. See exceptions.rs."""

from __future__ import annotations

import dis
import importlib.machinery
import json
import linecache
import os
import re
import runpy
import sys
import traceback
from types import CodeType, FrameType, TracebackType

SDK = ("mcp.server.", "fastmcp.")
PLUMBING = (*SDK, "anyio.", "asyncio.", "concurrent.")
REFUSALS = {"ToolError", "ResourceError", "McpError", "MCPError"}
# A tool may catch a missing key to refuse in better words, but hardly one of these.
MISTAKES = (AttributeError, NameError, TypeError, UnboundLocalError)
FAULTS = (*MISTAKES, IndexError, KeyError, MemoryError, RuntimeError, ZeroDivisionError)
ALWAYS_FAULTS = (AssertionError, NotImplementedError, RecursionError)
TOOL_ID = 4


def is_in(frame: FrameType, packages: tuple[str, ...]) -> bool:
    return f"{frame.f_globals.get('__name__')}.".startswith(packages)


def own_frames(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry:
        if not is_in(entry.tb_frame, PLUMBING):
            entries.append(entry)
        entry = entry.tb_next
    return entries


def origin_of(error: BaseException) -> BaseException:
    if isinstance(error, BaseExceptionGroup):
        return origin_of(error.exceptions[0])
    return error.__context__ if type(error.__context__) in MISTAKES and str(error.__context__) in str(error) else error


def judge(error: BaseException, frames: list[TracebackType]) -> dict[str, str]:
    if REFUSALS & {kind.__name__ for kind in type(error).__mro__}:
        return {"kind": "refusal"}
    if type(error) in ALWAYS_FAULTS:
        return {"kind": "fault"}
    code = frames[-1].tb_frame.f_code
    *steps, last = [step.opname for step in dis.get_instructions(code) if step.offset <= frames[-1].tb_lasti]
    file = code.co_filename
    is_standard = file.startswith((os.path.dirname(os.__file__), "<frozen")) and "-packages" not in file
    if last == "RAISE_VARARGS" and not is_standard:
        branches = any(re.search("JUMP|FOR_ITER|RETURN_VALUE|RETURN_CONST", name) for name in steps)
        source = "".join(linecache.getlines(file)[code.co_firstlineno : frames[-1].tb_lineno])
        return {"kind": "other" if branches or len(frames) > 1 else "fault", "before": source.rpartition("raise")[0]}
    if type(error) in FAULTS:
        return {"kind": "fault"}
    is_about_value = isinstance(error, (ValueError, OverflowError)) and not hasattr(error, "errors")
    return {"kind": "value" if is_about_value else "other"}


def record(_code: CodeType, _offset: int, error: BaseException) -> None:
    if not isinstance(error, Exception) or not is_in(sys._getframe(1), SDK):
        return
    try:
        origin = origin_of(error)
        frames = own_frames(origin)
        # A result that breaks its schema fails inside the SDK, and may have no other frame.
        if not frames and not hasattr(origin, "errors"):
            return
        places = traceback.format_list([traceback.extract_tb(frame, 1)[0] for frame in frames[-8:]])
        entry = {"message": str(error), "traceback": "".join(places + traceback.format_exception_only(origin))}
        with open(os.environ["HELVE_EXCEPTIONS"], "a", encoding="utf-8") as file:
            file.write(json.dumps(entry | (judge(origin, frames) if frames else {"kind": "other"})) + "\n")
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
