"""Run only some of the tests that a pytest command selects. Python 3.8, standard library only.

Tests are chosen here and not on the command line, where some ids do not parse and the user's own filters would be lost.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

_ORDER_MATTERS = ("maxfail", "stepwise", "lf")
"""With these options the whole control may never come to a test that would catch the mutation."""


def register_selection(config: Any, request: dict[str, Any]) -> None:
    config.pluginmanager.register(Selection(request), "twinhook-selection")
    if getattr(pytest, "version_tuple", (0,)) < (7,):
        return
    if request["guessed"]:
        config.pluginmanager.register(Ignoring(), "twinhook-ignoring")
    if request["narrow"]:
        config.pluginmanager.register(Narrowing(request["narrow"]), "twinhook-narrowing")


class Selection:
    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request

    def pytest_configure(self, config: Any) -> None:
        if self._request["files"]:
            config.args[:] = self._request["files"]

    def pytest_runtest_setup(self, item: Any) -> None:
        if self._request["shortened"]:  # Hundreds may crash on the way to a witness, and tracebacks are slow to write.
            item.repr_failure = lambda excinfo, *_: excinfo.exconly()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Generator[None, Any, None]:
        yield
        if self._request["shortened"] and any(getattr(config.option, name, None) for name in _ORDER_MATTERS):
            items[:] = []
        elif self._request["only"]:
            selected = {config.cwd_relative_nodeid(item.nodeid): item for item in items}
            items[:] = [selected[test] for test in self._request["only"] if test in selected]


class Ignoring:
    """pytest takes any file that it is given. This applies `norecursedirs`, `--ignore` and `collect_ignore` anyway."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        given = (Path(os.path.abspath(argument.partition("::")[0])) for argument in config.args)
        self._entered = {path for start in (config.rootpath, *given) for path in (start, *start.parents)}

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if not isinstance(collector, pytest.File):
            return None
        for path in {collector.path, *collector.path.parents} - self._entered:
            hooks = collector.session.gethookproxy(path.parent)
            if hooks.pytest_ignore_collect(collection_path=path, config=collector.config):
                return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None


class Narrowing:
    """Skips the import of other test files, and the parametrising of other tests."""

    def __init__(self, tests: list[str]) -> None:
        parts = [test.partition("[")[0].split("::") for test in tests]
        files = {Path(names[0]).absolute() for names in parts}
        self._paths = {os.path.normpath(path) for file in files for path in (file, *file.parents)}
        self._names = {name for names in parts for name in names[1:]}

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return None if collection_path.name == "__init__.py" or str(collection_path) in self._paths else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        return None if name in self._names else []
