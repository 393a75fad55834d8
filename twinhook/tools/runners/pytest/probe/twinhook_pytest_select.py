"""Run only some of the tests that a pytest command selects. Python 3.8, standard library only.

Tests are chosen here and not on the command line, where some ids do not parse and the user's own filters would be lost.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from twinhook_pytest import printed_id

_ORDER_MATTERS = ("maxfail", "stepwise", "lf")
"""With these options the whole control may never come to a test that would catch the mutation."""


def register_selection(config: Any, request: dict[str, Any]) -> None:
    config.pluginmanager.register(Choosing(request), "twinhook-selection")
    if getattr(pytest, "version_tuple", (0,)) < (7,):
        return
    if request["files"] and hasattr(pytest, "Directory"):
        config.pluginmanager.register(ListingOnce(), "twinhook-listing")
    if request["keep_ignoring"]:
        config.pluginmanager.register(Ignoring(), "twinhook-ignoring")
    if request["names"]:
        config.pluginmanager.register(Narrowing(request["names"]), "twinhook-narrowing")


class Choosing:
    """Replaces the command's files and tests with those of the request."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request

    def pytest_configure(self, config: Any) -> None:
        if self._request["files"]:
            config.args[:] = self._request["files"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> None:
        """A floor on coverage is meant for the whole suite, and some of its tests would fall below it."""
        coverage = session.config.pluginmanager.getplugin("_cov")
        if coverage is not None:
            coverage.options.cov_fail_under = 0

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Generator[None, Any, None]:
        yield
        self.choose(self._request, config, items)

    def choose(self, request: dict[str, Any], config: Any, items: list[Any]) -> None:
        if request["stop"] and request["only"] and any(getattr(config.option, name, None) for name in _ORDER_MATTERS):
            items[:] = []
        elif request["only"]:
            selected = {printed_id(config, item.nodeid): item for item in items}
            items[:] = [selected[test] for test in request["only"] if test in selected]


class ListingOnce:
    """Keeps the first listing of a folder. From version 8 on, pytest lists it again for each file that is named."""

    def __init__(self) -> None:
        self._listings: dict[Any, Any] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        return self._listings.get(collector)

    @pytest.hookimpl(specname="pytest_make_collect_report", hookwrapper=True)
    def pytest_keep_listing(self, collector: Any) -> Generator[None, Any, None]:
        outcome = yield
        if isinstance(collector, pytest.Directory) and outcome.excinfo is None:
            self._listings[collector] = outcome.get_result()


class Ignoring:
    """Applies `norecursedirs`, `--ignore` and `collect_ignore` to named files, which pytest would collect anyway."""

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
    """Skips the making of tests that are not asked for, which is slow where they have many cases."""

    def __init__(self, names: list[str]) -> None:
        self._names = set(names)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        return None if name in self._names else []
