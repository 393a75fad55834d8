"""Let `coverage report` pass after only some tests have run. Python 3.8, standard library only."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any

request_in = import_module("twinhook_request").request_in

_REPORTS = {"report", "xml", "html", "json", "lcov"}


def lift_floor(command_line: Any) -> None:
    """A floor on coverage is meant for the whole suite."""
    if "TWINHOOK_UNITTEST" not in os.environ or _REPORTS.isdisjoint(sys.argv[1:2]):
        return
    if request_in("TWINHOOK_UNITTEST")["files"]:
        command_line.should_fail_under = lambda *_: False
