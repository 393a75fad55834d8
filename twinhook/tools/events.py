"""Read what a probe wrote: one JSON object a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId


def events(path: Path) -> Iterator[dict[str, Any]]:
    """List the events, none if the probe never loaded. A line that was cut short by a kill is left out."""
    if not path.exists():
        return
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if event := parsed(line):
                yield event


def problem_of(test: TestId, event: dict[str, Any]) -> Problem:
    """Make a problem from the `problem` event of a Python probe."""
    raises, frames = tuple(event["raises"]), tuple(event["frames"])
    return Problem(test, event["outcome"], "test", event["message"], raises, frames, event["certain"])


def parsed(line: str) -> dict[str, Any] | None:
    """Give the JSON object on a line, if that is what it holds."""
    try:
        return json.loads(line) if line.startswith("{") else None
    except ValueError:
        return None
