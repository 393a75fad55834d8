"""Find the comment or the trailer by which an author accepts a finding on a test or a line of code."""

import re

from twinhook.change.change import Change

_COMMENT = re.compile(r"(?:#|//|/\*|\*)\s*twinhook: accepted\b[:\s]*(\S.*?)\s*(?:\*/.*)?$")
_ONLY_A_REMARK = re.compile(r"\s*(#|//|/\*|\*|@)")
"""A line of a comment, a decorator or an attribute."""


def acceptance(change: Change, path: str, first: int, last: int | None = None) -> str | None:
    """Give the reason in a comment on or directly above these lines, else that of a commit which changes the file."""
    lines = change.blob(path).data.decode(errors="replace").split("\n") if path in change.entries else []
    top = min(first, len(lines) + 1)
    while top > 1 and _ONLY_A_REMARK.match(lines[top - 2]):
        top -= 1
    comments = (found[1] for line in lines[top - 1 : last or first] if (found := _COMMENT.search(line)))
    return next(comments, None) or by_trailer(change, path)


def by_trailer(change: Change, path: str) -> str | None:
    for commit in (each for each in change.commits if each.message.waiver):
        if path in change.between(commit.parent, commit.snapshot).paths:
            return commit.message.waiver
    return None
