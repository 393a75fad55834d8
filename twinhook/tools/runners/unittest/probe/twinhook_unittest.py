"""Reports unittest's results to twinhook. It runs in the user's interpreter: Python 3.8, standard library only."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import FileIO
from json import dumps  # Bound now, because tests patch modules.
from os import getpid
from time import perf_counter
from typing import Any

describe = import_module("twinhook_raised").describe
should_stop = import_module("twinhook_raised").should_stop
request_in = import_module("twinhook_request").request_in

_VARIABLE = "TWINHOOK_UNITTEST"
_FAILED = ("addFailure", "addError", "addSubTest")
_HEARD = ("startTest", "addSuccess", "addUnexpectedSuccess", *_FAILED)


def install(module: Any) -> None:
    """Report the outermost suite that is run. Every runner calls one, whatever its own class and its results are."""
    suites = module.BaseTestSuite
    call = suites.__call__

    def reported_call(suite: Any, result: Any, *args: Any, **options: Any) -> Any:
        if _VARIABLE not in os.environ:
            return call(suite, result, *args, **options)
        request = request_in(_VARIABLE)
        reporter = UnittestReporter(request, result)
        # Django's `--parallel`. Each worker reports its own suites, since only there is an exception still whole.
        if hasattr(suite, "subsuites"):
            with _listening(result, dict.fromkeys(_FAILED, reporter.follow_workers)):
                returned = call(suite, result, *args, **options)
        else:
            with _request_hidden(), _listening(result, {name: getattr(reporter, name) for name in _HEARD}):
                returned = call(_asked_for(suite, result, request), result, *args, **options)
        reporter.finish()
        return returned

    suites.__call__ = reported_call


def install_in_django(module: Any) -> None:
    """Choose the tests before Django sees them: it makes test databases only for those that it knows of."""
    build = module.DiscoverRunner.build_suite

    def build_chosen(runner: Any, *args: Any, **options: Any) -> Any:
        if _VARIABLE not in os.environ or not request_in(_VARIABLE)["files"]:
            return build(runner, *args, **options)
        runner.parallel = 1
        return _chosen(build(runner, *args, **options), request_in(_VARIABLE), before_databases=True)

    module.DiscoverRunner.build_suite = build_chosen


@contextmanager
def _request_hidden() -> Iterator[None]:
    """The tests do not get the request, so that a runner which they start is not taken for this one."""
    asked = os.environ.pop(_VARIABLE)
    try:
        yield
    finally:
        os.environ[_VARIABLE] = asked


@contextmanager
def _listening(result: Any, listeners: dict[str, Any]) -> Iterator[None]:
    """Call each listener before the result's own method of that name."""
    own = {name: getattr(result, name) for name in listeners if hasattr(result, name)}
    for name, method in own.items():
        setattr(result, name, _both(listeners[name], method))
    try:
        yield
    finally:
        for name, method in own.items():
            setattr(result, name, method)


class UnittestReporter:
    """Has a method for each of TestResult's that it hears."""

    def __init__(self, request: dict[str, Any], result: Any) -> None:
        self._result = result
        self._stop = request["stop"]
        self._report = request["report"]
        self._files = request["files"]
        # pyfakefs replaces `os.write` in every module, but cannot reach an open file.
        self._file = FileIO(self._report, "a")
        self._pid = getpid()
        self._began = 0.0
        self.emit("begin", id="unittest")

    def emit(self, event: str, **facts: object) -> None:
        if getpid() == self._pid:
            self._file.write(dumps({"event": event, "pid": self._pid, **facts}).encode() + b"\n")

    def finish(self) -> None:
        self.emit("finish")
        self._file.close()

    def follow_workers(self, *_: object) -> None:
        """End a parallel run if a worker has met the failure to stop at."""
        if self._stop:
            with open(self._report, encoding="utf-8") as lines:
                if any(line.startswith('{"event": "stopped"') for line in lines):
                    self._result.stop()

    def startTest(self, test: Any) -> None:
        self._began = perf_counter()
        self.emit("begin", **_identity(test))

    def addSuccess(self, test: Any) -> None:
        self.emit("passed", **_identity(test), seconds=perf_counter() - self._began)

    def addError(self, test: Any, err: Any) -> None:
        # A failed setUpClass or setUpModule comes with a stand-in, which is no TestCase.
        facts = describe(err[1], in_body=isinstance(test, unittest.TestCase))
        if _failed_to_load(test):
            cause = facts["message"].rpartition("\n")[2]
            module = test._testMethodName
            file = next((file for file in self._files if _lives_in(test, file, _module_of(file))), None)
            self.emit("problem", id=module, file=file, **{**facts, "outcome": "broken", "message": cause})
        else:
            self.emit("problem", **_identity(test), **facts)
            if should_stop(self._stop, test.id(), facts):
                self.emit("stopped")
                self._result.stop()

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
    if hasattr(test, "_dt_test"):  # A doctest.
        return {"id": id, "file": _file_of(test), "names": [id]}
    if not id.startswith(f"{module}."):
        return {"id": id}
    return {"id": id, "file": _file_of(test), "names": id[len(module) + 1 :].split(".")}


def _file_of(test: Any) -> str | None:
    if hasattr(test, "_dt_test"):
        return str(test._dt_test.filename)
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


def _asked_for(suite: Any, result: Any, request: dict[str, Any]) -> Any:
    if request["stop"] and request["only"] and getattr(result, "failfast", False):
        return unittest.TestSuite()  # The whole control may never come to this witness, so only that can tell.
    return _chosen(suite, request) if request["files"] else suite


def _chosen(suite: Any, request: dict[str, Any], before_databases: bool = False) -> unittest.TestSuite:
    """Keep the tests of the files asked for, in their order. A file that the command's suite lacks is loaded here."""
    loaded = list(_cases(suite))
    modules = {file: _module_of(file) for file in request["files"]}
    chosen = [test for test in loaded if any(_lives_in(test, file, module) for file, module in modules.items())]
    # A test that Django learns of too late would run on the project's real database.
    may_load = before_databases or "django.test.runner" not in sys.modules
    for file, module in modules.items() if may_load else ():
        left_out_on_purpose = before_databases and module in sys.modules  # As by `--exclude-tag`.
        if not (left_out_on_purpose or any(_lives_in(test, file, module) for test in chosen)):
            chosen += _cases(_load(module))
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
