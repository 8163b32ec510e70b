"""Python loads this at its start. It records unittest's results, which have no format of their own."""

import importlib.machinery
import os
import sys

RESULTS = os.environ.get("HELVE_RESULTS")
IS_INSIDE_TEST = "PYTEST_CURRENT_TEST" in os.environ or "HELVE_IN_TEST" in os.environ
os.environ["HELVE_PYTEST_REPORT"] = "unread" if IS_INSIDE_TEST else f"junit-{os.getpid()}"


def save(result: object, passed: list) -> None:
    import json
    import unittest

    def is_test(test: object) -> bool:
        """A module that cannot be loaded, or a class that cannot be set up, is reported as if it were a test."""
        return isinstance(test, unittest.TestCase) and type(test).__module__ != "unittest.loader"

    def whole(pairs: list) -> list:
        return [getattr(test, "test_case", test) for test, _ in pairs]

    failed = whole(result.failures + result.errors) + result.unexpectedSuccesses
    tests = {
        "passed": passed,
        "failed": filter(is_test, failed),
        "skipped": whole(result.skipped + result.expectedFailures),
        "broken": [test for test in failed if not is_test(test)],
    }
    with open(f"{RESULTS}/own-{os.getpid()}", "w", encoding="utf-8") as file:
        json.dump({outcome: [test.id() for test in some] for outcome, some in tests.items()}, file)


def watch(runner: object) -> None:
    run, add_success = runner.TextTestRunner.run, runner.TextTestResult.addSuccess

    def note_success(result: object, test: object) -> None:
        vars(result).setdefault("helve_passed", []).append(test)
        add_success(result, test)

    def run_and_save(self: object, suite: object) -> object:
        if "HELVE_IN_TEST" in os.environ:
            return run(self, suite)
        os.environ["HELVE_IN_TEST"] = "1"
        result = run(self, suite)
        if isinstance(result, runner.TextTestResult):
            save(result, vars(result).get("helve_passed", []))
        return result

    runner.TextTestRunner.run, runner.TextTestResult.addSuccess = run_and_save, note_success


class Watcher:
    """Waits until the program itself imports unittest."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), watch(module))
        return spec


def will_pytest_report() -> bool:
    words = getattr(sys, "orig_argv", [])
    is_pytest = any(os.path.basename(word) == "pytest" for word in words[1:2]) or words[1:3] == ["-m", "pytest"]
    return is_pytest and not any(word.startswith("--junit") for word in words)


if RESULTS and not IS_INSIDE_TEST:
    sys.meta_path.insert(0, Watcher)
    if will_pytest_report():
        # So that one which cannot start is known to have run no test.
        open(f"{RESULTS}/junit-{os.getpid()}", "w").close()

# The installation may have a module of this name, which must still run.
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = own
