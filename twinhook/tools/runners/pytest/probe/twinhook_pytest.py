"""The pytest plugin that reports to twinhook. It runs in the user's interpreter: Python 3.8, standard library only.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import gc
import os
import shlex
import sys
from collections.abc import Generator
from importlib import import_module
from io import FileIO
from json import dumps  # Bound now, because tests patch modules.
from os import getpid
from typing import Any

import pytest

_HERE = os.path.dirname(os.path.abspath(__file__))
sys.path.append(os.path.join(_HERE, os.pardir, os.pardir, os.pardir, "probes"))
describe = import_module("twinhook_raised").describe
should_stop = import_module("twinhook_raised").should_stop
request_in = import_module("twinhook_request").request_in
sys.path.pop()
_OWNER = "TWINHOOK_PYTEST_OWNER"
_MOST_TRACEBACKS = 10


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    if "TWINHOOK_PYTEST" not in os.environ:
        return
    request = request_in("TWINHOOK_PYTEST")
    if hasattr(gc, "freeze"):  # PyPy lacks it.
        gc.freeze()  # So far the heap is pytest's own. It would be searched for garbage five times on the way out.
    register = early_config.pluginmanager.register
    register(Annotator(request), "twinhook-annotator")
    # xdist's workers inherit the owner, and report through it.
    if _OWNER not in os.environ:
        os.environ[_OWNER] = str(getpid())
        early_config.add_cleanup(lambda: os.environ.pop(_OWNER, None))
        register(PytestReporter(request), "twinhook-reporter")
    if request["borrowed_pythonpath"]:
        _apply_own_pythonpath(early_config)
    if request["files"] or request["only"]:
        from twinhook_pytest_select import register_selection

        register_selection(early_config, request)
    if request["cases"]:
        from twinhook_pytest_cases import Cases

        register(Cases(request["root"], request["cases"]), "twinhook-cases")


def _apply_own_pythonpath(config: Any) -> None:
    """The `pythonpath` setting was overridden to load this plugin, so apply the project's value here."""
    from _pytest.config.findpaths import load_config_dict_from_file

    if config.inipath:
        setting: Any = (load_config_dict_from_file(config.inipath) or {}).get("pythonpath", [])
        paths = getattr(setting, "value", setting)
        sys.path[:0] = [
            str(config.inipath.parent / p) for p in (shlex.split(paths) if isinstance(paths, str) else paths)
        ]


class Annotator:
    """Notes on each failed report how the test failed. Under xdist it runs in the workers."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request
        self._is_shortcut = bool(request["stop"] or request["files"])
        self._failures = 0

    def pytest_configure(self, config: Any) -> None:
        if self._is_shortcut:
            config.option.tbstyle = "native"  # The other styles parse every file in every traceback.

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> None:
        """Give the tests the user's environment, so that a pytest which they start is not taken for this one."""
        if session.config.pluginmanager.has_plugin("dsession"):
            return
        wanted = {
            "TWINHOOK_PYTEST": None,
            "TWINHOOK_NODE_TEST": None,
            "TWINHOOK_UNITTEST": None,
            _OWNER: None,
            "PYTEST_PLUGINS": _without(__name__, "PYTEST_PLUGINS", ","),
            "PYTHONPATH": _without(_HERE, "PYTHONPATH", os.pathsep),
        }
        if self._request["borrowed_pythonpath"]:
            wanted["PYTEST_ADDOPTS"] = self._request["addopts"]
        before = {name: os.environ.get(name) for name in wanted}
        _set_environment(wanted)
        session.config.add_cleanup(lambda: _set_environment(before))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and call.excinfo is not None:
            report.twinhook = describe(call.excinfo.value, in_body=call.when == "call")
            self._failures += 1
        if self._is_shortcut and self._failures == _MOST_TRACEBACKS:
            item.config.option.tbstyle = "value"  # The exception alone. Hundreds of tracebacks outlast the tests.


def printed_id(config: Any, nodeid: str) -> str:
    """Give a test's id as pytest prints it, but with `/` in its path on Windows too."""
    file, mark, rest = str(config.cwd_relative_nodeid(nodeid)).partition("::")
    return file.replace(os.sep, "/") + mark + rest


def _without(entry: str, name: str, separator: str) -> str | None:
    return separator.join(part for part in os.environ.get(name, "").split(separator) if part != entry) or None


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class PytestReporter:
    """Writes each event at once, so that a killed run still shows how far it came."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._session: Any = None
        self._status = 0
        self._explained: set[str] = set()
        self.begin(request)

    def begin(self, request: dict[str, Any], session: Any = None) -> None:
        """Start the report of a run. A fork of a collected `session` has one of its own."""
        self._stop = request["stop"]
        if session:
            self._file.close()
        # pyfakefs replaces `os.write` in every module, but cannot reach an open file.
        self._file: FileIO = FileIO(request["report"], "a")
        self._pid = getpid()
        self._emit("session" if session else "start")

    def _emit(self, event: str, **facts: object) -> None:
        if getpid() == self._pid:
            self._file.write(dumps({"event": event, "pid": self._pid, **facts}).encode() + b"\n")

    def _id(self, nodeid: str) -> dict[str, str]:
        """Give the id as pytest prints it, and the absolute path of its file."""
        if not nodeid:
            return {}
        file = os.path.join(self._rootdir, nodeid.partition("::")[0])
        return {"id": printed_id(self._session.config, nodeid), "file": file}

    def _problem(self, nodeid: str, outcome: str, message: str, certain: bool = True) -> None:
        self._emit(
            "problem", **self._id(nodeid), outcome=outcome, message=message, raises=[], frames=[], certain=certain
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session
        self._rootdir = str(getattr(session.config, "rootpath", None) or session.config.rootdir)
        self._emit("session")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            last_line = str(report.longrepr).strip().rpartition("\n")[2]
            self._problem(report.nodeid, "broken", last_line[1:].strip() if last_line[:2] == "E " else last_line)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._emit("begin", **self._id(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        facts = getattr(report, "twinhook", None)
        if report.failed and facts:
            self._explained.add(report.nodeid)
            self._emit("problem", **self._id(report.nodeid), **facts)
            self._stop_if_caught(self._id(report.nodeid)["id"], facts)
        elif report.failed and report.nodeid not in self._explained:
            text = str(report.longrepr)
            strict = text.startswith("[XPASS(strict)]")
            self._problem(report.nodeid, "failure" if strict else "crash", text, certain=not strict)
        elif report.passed and report.when == "call":
            self._emit("passed", **self._id(report.nodeid), seconds=report.duration)

    def _stop_if_caught(self, test: str, facts: dict[str, Any]) -> None:
        if should_stop(self._stop, test, facts):
            self._emit("stopped")
            runner = self._session.config.pluginmanager.getplugin("dsession")
            if runner:
                runner.shouldstop = "twinhook has its answer"
            else:
                self._session.shouldfail = "twinhook has its answer"

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._status = int(exitstatus)

    def pytest_unconfigure(self) -> None:
        self._emit("finish", status=self._status)
        self._file.close()
