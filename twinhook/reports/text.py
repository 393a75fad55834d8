"""Small pieces of wording and styling that reports share."""

import os
import re
import shlex
from collections import Counter
from datetime import UTC, datetime

import click

from twinhook import paths

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {
    **dict.fromkeys(("verified", "caught"), "green"),
    **dict.fromkeys(("accepted", "inconclusive", "stale", "never-run", "untried", "unreached"), "yellow"),
}


def printable(text: str) -> str:
    """What a control or a registry says must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def styled(text: str, colour: str | None = None, dim: bool = False) -> str:
    """click drops the styles where there is no terminal."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, dim=dim or None)


def verdict(word: str, width: int = 0) -> str:
    return styled(word.ljust(width), _COLOURS.get(word, "red"))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def age(moment: str) -> str:
    """How long ago an ISO 8601 time was, in its largest whole unit."""
    seconds = max(int((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()), 0)
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    return next((count(seconds // size, unit) for unit, size in units if seconds >= size), count(seconds, "second"))


def tally(verdicts: Counter[str]) -> str:
    return ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 100 else f"{max(seconds, 1):.0f} s"


def path(name: str) -> str:
    """Relative, if it is below the current folder."""
    relative = paths.relative(name)
    return name if relative.startswith("..") else relative


def command(*words: str) -> str:
    return shlex.join(("twinhook", *words))


def silent_rule(pattern: str) -> str:
    return printable(f"No edit fired its search for: {pattern}")
