import itertools
import os
import sys
import traceback


def hidden(shown: list, outer: dict, inner: dict) -> str:
    def is_shown(frame: object) -> bool:
        return os.path.realpath(frame.f_code.co_filename) in shown

    # After an exception, the frames that it has left are known only from its traceback.
    raised = traceback.walk_tb(inner.get("__exception__", [None] * 3)[2])
    running = itertools.dropwhile(lambda pair: not is_shown(pair[0]), traceback.walk_stack(sys._getframe()))
    inside, found = 0, []
    for frame, line in dict([*reversed(list(raised)), *running]).items():
        file = frame.f_code.co_filename
        if is_shown(frame):
            inside += 1
        elif "debugpy" not in file and "runpy" not in file:
            found.append(f"{inside} {'/'.join(file.split(os.sep)[-2:])}:{line}")
    return "|".join(found)
