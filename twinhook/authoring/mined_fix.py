"""What `mine` finds out about one past fix."""

from dataclasses import dataclass
from typing import Any, Literal

from twinhook.git.revision import Commit
from twinhook.reports.advice import Advice

MineVerdict = Literal["caught", "survived", "unattributed", "inconclusive", "not-applicable", "known"]


@dataclass(frozen=True)
class MinedFix:
    """One fix, put back."""

    commit: Commit
    verdict: MineVerdict
    id: str
    """Of its mutation: the one that it would be or, if `known`, the one that it is."""
    reason: str | None = None
    by: tuple[str, ...] = ()
    expect: dict[str, Any] | None = None
    advice: Advice | None = None
    written: bool = False
