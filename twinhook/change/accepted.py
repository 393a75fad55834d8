"""Find the comment or the trailer by which an author accepts a finding on a test or a line of code."""

import re

from twinhook.change.project import Project

_COMMENT = re.compile(r"(?:#|//|/\*|\*)\s*twinhook: accepted\b[:\s]*(\S.*?)\s*(?:\*/.*)?$")
_ONLY_A_REMARK = re.compile(r"\s*(#|//|/\*|\*|@)")
"""A line of a comment, a decorator or an attribute."""


def acceptance(project: Project, path: str, first: int, last: int | None = None) -> str | None:
    """Give the reason in a comment on or directly above these lines, else that of a commit which changes the file."""
    data = project.blob(path).data if path in project.entries else b""
    lines = data.decode(errors="replace").split("\n") if b"twinhook: accepted" in data else []
    top = min(first, len(lines) + 1)
    while top > 1 and _ONLY_A_REMARK.match(lines[top - 2]):
        top -= 1
    comments = (found[1] for line in lines[top - 1 : last or first] if (found := _COMMENT.search(line)))
    return next(comments, None) or project.waiver_of(path)
