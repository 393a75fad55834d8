"""Read a commit message: its subject and its trailers. The idle hook imports this, so it stays light."""

import os
import re
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.git import staged
from twinhook.git.command import git

_SCISSORS = r"(?m)^\S+ -{24} >8 -{24}$"
_NO_FIX = (
    r"""(fixup|squash|amend)! |(Revert|Reapply) "|[Rr]evert(\(.*?\))?!?: |Merge (branch|pull |remote|tag |commit )"""
)
_UPKEEP = r"refactor|(perf|style|tests?|chore|docs|build|ci)(\(.*?\))?!?: "
_LINT_FIX = r"fix(e[sd])? (\S+ )?lint(ing|er)?( (error|warning|issue|finding)s?)?\.?( \(#\d+\))?$"
_FIX_WORD = r"(?<!\w-)\b((bug|hot)-?)?fix(e[sd])?(?!-?\w)"
"""A hyphen makes it part of another word, as in "fixed-price"."""
CLAIM = rf"(?i)^(?!{_UPKEEP}|{_LINT_FIX}).*{_FIX_WORD}"
"""The subjects that claim a fix, unless the registry has its own pattern."""


def edited_message(root: Path, file: str) -> str:
    """Read the file that git hands to the commit-msg hook, and drop what git will drop."""
    # git names it from the top of the work tree, which the hook's script may have left.
    path = Path(file) if os.path.exists(file) else root / file
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"Cannot read the commit message {file}: {error.strerror}. git passes it.") from error
    lines = re.split(_SCISSORS, text, maxsplit=1)[0].strip().split("\n")
    # With no editor, as under `-m`, git says so by GIT_EDITOR and keeps a line such as "#12 Fix it".
    if not lines[0][:1].isalnum() and os.environ.get("GIT_EDITOR") != ":":
        mark = staged.setting(root, "core.commentChar").replace("auto", "") or "#"
        lines = [line for line in lines if line.strip() and not line.startswith(mark)]
    return "\n".join(lines)


def stored_message(root: Path, commit: str) -> str:
    return git(root, "log", "-1", "--encoding=UTF-8", "--format=%B", commit, "--", plain=True).decode(errors="replace")


class Message:
    """What a commit says of itself."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.subject, _, self._body = text.partition("\n")

    def claims_a_fix(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.subject)) and not re.match(_NO_FIX, self.subject)

    @property
    def waiver(self) -> str | None:
        found = re.search(r"(?im)^No-Twin:[ \t]*(\S.*)", self._body)
        return found[1].strip() if found else None

    @property
    def expect(self) -> str | None:
        """The text of its `Twin-Expect:` trailer, which a check script must print on the old code alone."""
        found = re.search(r"(?im)^Twin-Expect:[ \t]*(\S.*)", self._body)
        return found[1].strip() if found else None

    @property
    def raises(self) -> tuple[str, ...]:
        """The types of its `Raises:` trailers. A sentence that only starts with that word is no trailer."""
        lists = re.findall(r"(?im)^Raises:[ \t]*([\w.]+(?:,[ \t]*[\w.]+)*)[ \t]*$", self._body)
        return tuple(name.strip() for names in lists for name in names.split(","))
