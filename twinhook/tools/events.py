"""Read what a probe wrote: one JSON object a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinhook.verdict.facts import Problem


def events(path: Path) -> Iterator[dict[str, Any]]:
    """Nothing if the probe never loaded. A line that was cut short by a kill is left out."""
    if not path.exists():
        return
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if event := parsed(line):
                yield event


def problem_of(event: dict[str, Any]) -> Problem:
    """From a `problem` event of a Python probe."""
    raises, frames = tuple(event["raises"]), tuple(event["frames"])
    return Problem(event["id"], event["outcome"], "test", event["message"], raises, frames, event["certain"])


def parsed(line: str) -> dict[str, Any] | None:
    """The JSON object on a line, if that is what it holds."""
    try:
        return json.loads(line) if line.startswith("{") else None
    except ValueError:
        return None
