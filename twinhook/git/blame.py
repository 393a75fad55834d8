"""Find the commits that wrote some lines of a file."""

import re
from collections.abc import Iterable
from pathlib import Path

from twinhook.git.command import git

_OF_A_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)
_STAY_LOCAL = {"GIT_NO_LAZY_FETCH": "1"}
"""A partial clone would fetch each old version of a file by itself."""


def commits_of(root: Path, revision: str, path: str, lines: Iterable[int]) -> dict[int, str]:
    """Give for each of these lines, counted from 1, the commit that last changed it by more than white space."""
    ranges = (f"-L{line},{line}" for line in lines)
    options = ("--porcelain", "--no-textconv", "-w", *ranges)
    said = git(root, "blame", *options, revision, "--", path, env=_STAY_LOCAL, plain=True)
    return {int(line): commit.decode() for commit, line in _OF_A_LINE.findall(said)}
