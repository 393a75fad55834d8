"""Collect what the tools print where no adapter reads them, as deep inside a script or a pre-commit hook."""

import re
from collections.abc import Collection
from pathlib import Path

from twinhook.output.accidents import Accidents
from twinhook.output.quoted_source import QuotedSourceFilter
from twinhook.tools import either, specs

LINTER_WORDS = r"flake8|[EFW]\d{3}|pylint|ruff|eslint|mypy|pyright|clippy"
"""A regex of the words by which a commit's subject speaks of a linter."""
_ACCIDENT_LINES = [line for spec in specs() for line in spec.accident_lines]
_TALLY = (
    r"tests?|specs?|examples?|suites?|files?|cases?|checks?|assertions?|runs?|ran|total|of|out|in|and|with|results?"
    r"|(pass|fail|skipp?|error|warning|problem|failure)(e?s|ed|ing)?|ok|pending|todo|found|generated|elapsed|time|m?s"
)
_COUNT = rf"(?=.*\d)(?i:[\W\d_]*+(({_TALLY})(?![a-z])[\W\d_]*+)+)$"
"""A line of numbers, with no word but those of a tally."""
_BANNER = either([*(spec.banner for spec in specs()), _COUNT])


def is_banner(line: str) -> bool:
    """Say whether a line is a runner's count, or what a task runner says of any command that fails."""
    return re.match(_BANNER, line) is not None


def accidents(root: Path, cwd: Path, scripts: Collection[str] = ()) -> Accidents:
    """Make a reader of the accidents of every language and tool."""
    return Accidents(root, cwd, _ACCIDENT_LINES, scripts)


def quoted_source_filter() -> QuotedSourceFilter:
    """Make a filter of the source code that any language or tool quotes."""
    return QuotedSourceFilter([spec.quote_reader() for spec in specs() if spec.quote_reader])
