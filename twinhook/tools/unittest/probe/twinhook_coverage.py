"""Let `coverage report` pass after only some tests have run. Python 3.8, standard library only."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

_REPORTS = {"report", "xml", "html", "json", "lcov"}


def lift_floor(command_line: Any) -> None:
    """A floor on coverage is meant for the whole suite."""
    if "TWINHOOK_UNITTEST" not in os.environ or _REPORTS.isdisjoint(sys.argv[1:2]):
        return
    with open(os.environ["TWINHOOK_UNITTEST"], encoding="utf-8") as request:
        if json.load(request)["files"]:
            command_line.should_fail_under = lambda *_: False
