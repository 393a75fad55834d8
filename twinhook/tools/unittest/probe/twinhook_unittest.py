"""Reports unittest's results to twinhook. It runs in the user's interpreter: Python 3.8, standard library only."""

from __future__ import annotations

import json
import os
import sys
import unittest
from collections.abc import Iterator
from importlib import import_module
from json import dumps  # Bound now, because tests patch modules.
from os import getpid, write
from time import perf_counter
from typing import Any

describe = import_module("twinhook_raised").describe

_VARIABLE = "TWINHOOK_UNITTEST"
_HEARD = ("startTest", "addSuccess", "addFailure", "addError", "addSubTest", "addUnexpectedSuccess")


def install() -> None:
    runner: Any = unittest.TextTestRunner
    run = runner.run

    def reported_run(self: Any, suite: Any) -> Any:
        # The tests do not get the request, so that a runner which they start is not taken for this one.
        asked = os.environ.pop(_VARIABLE, None)
        if asked is None:
            return run(self, suite)
        with open(asked, encoding="utf-8") as file:
            request = json.load(file)
        reporter, make_result = UnittestReporter(request), self._makeResult
        self._makeResult = lambda: reporter.joined(make_result())
        try:
            result = run(self, _chosen(suite, request) if request["files"] else suite)
        finally:
            del self._makeResult
            os.environ[_VARIABLE] = asked
        reporter.emit("finish")
        return result

    runner.run = reported_run


class UnittestReporter:
    """Has a method for each of TestResult's that it hears."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._root = request["root"]
        self._files = request["files"]
        self._file = os.open(request["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._pid = getpid()
        self._began = 0.0
        self.emit("begin", id="unittest")

    def emit(self, event: str, **facts: object) -> None:
        if getpid() == self._pid:
            write(self._file, dumps({"event": event, "pid": self._pid, **facts}).encode() + b"\n")

    def joined(self, result: Any) -> Any:
        for name in _HEARD:
            setattr(result, name, _both(getattr(self, name), getattr(result, name)))
        return result

    def startTest(self, test: Any) -> None:
        self._began = perf_counter()
        self.emit("begin", **_identity(test))

    def addSuccess(self, test: Any) -> None:
        self.emit("passed", **_identity(test), seconds=perf_counter() - self._began)

    def addError(self, test: Any, err: Any) -> None:
        # A failed setUpClass or setUpModule comes with a stand-in, which is no TestCase.
        facts = describe(err[1], self._root, in_body=isinstance(test, unittest.TestCase))
        if _failed_to_load(test):
            cause = facts["message"].rpartition("\n")[2]
            module = test._testMethodName
            file = next((file for file in self._files if _lives_in(test, file, _module_of(file))), None)
            self.emit("problem", id=module, file=file, **{**facts, "outcome": "broken", "message": cause})
        else:
            self.emit("problem", **_identity(test), **facts)

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is not None:
            self.addError(test, err)

    def addUnexpectedSuccess(self, test: Any) -> None:
        facts = {"outcome": "failure", "message": "unexpected success", "raises": (), "frames": (), "certain": False}
        self.emit("problem", **_identity(test), **facts)


def _identity(test: Any) -> dict[str, Any]:
    """Give a test's id and its parts. The stand-in for a failed setUpClass has an id only."""
    module, id = type(test).__module__, test.id()
    if not id.startswith(f"{module}."):
        return {"id": id}
    return {"id": id, "file": _file_of(test), "names": id[len(module) + 1 :].split(".")}


def _file_of(test: Any) -> str | None:
    return getattr(sys.modules.get(type(test).__module__), "__file__", None)


def _module_of(file: str) -> str:
    return os.path.splitext(os.path.relpath(file))[0].replace(os.sep, ".")


def _both(ours: Any, theirs: Any) -> Any:
    def call(*args: Any) -> Any:
        ours(*args)
        return theirs(*args)

    return call


def _failed_to_load(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def _cases(suite: Any) -> Iterator[Any]:
    for each in suite:
        yield from _cases(each) if isinstance(each, unittest.TestSuite) else [each]


def _chosen(suite: Any, request: dict[str, Any]) -> unittest.TestSuite:
    """Keep the tests of the files asked for. A file that the command's own suite lacks is loaded here."""
    loaded = list(_cases(suite))
    chosen: list[Any] = []
    for file in request["files"]:
        module = _module_of(file)
        found = [test for test in loaded if _lives_in(test, file, module)]
        chosen += found or _cases(_load(module))
    only = request["only"]
    return unittest.TestSuite(test for test in chosen if not only or test.id() in only or _failed_to_load(test))


def _lives_in(test: Any, file: str, module: str) -> bool:
    if _failed_to_load(test):
        return f".{module}".endswith(f".{test._testMethodName}")
    home = _file_of(test)
    return home is not None and os.path.realpath(home) == os.path.realpath(file)


def _load(module: str) -> Any:
    try:
        return unittest.defaultTestLoader.loadTestsFromModule(import_module(module))
    except Exception as error:
        return [vars(unittest.loader)["_FailedTest"](module, error)]
