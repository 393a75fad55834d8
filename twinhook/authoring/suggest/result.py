"""What `suggest` finds out."""

from dataclasses import dataclass
from typing import Any

from twinhook.errors import Exit
from twinhook.reports.advice import Advice
from twinhook.verdict.attribution import MutationVerdict


@dataclass(frozen=True)
class Suggested:
    """One suggestion, and what the control made of it."""

    id: str
    why: str
    file: str
    line: int
    diff: str
    verdict: MutationVerdict
    reason: str | None = None
    by: tuple[str, ...] = ()
    expect: dict[str, Any] | None = None
    advice: Advice | None = None
    """Why it is not caught, or could not be written."""
    known: bool = False
    """The twin had it already, under this id."""
    written: bool = False


@dataclass(frozen=True)
class SuggestResult:
    """The suggestions that were tried on one control, each with its verdict."""

    control: str
    suggestions: tuple[Suggested, ...] = ()
    dead: Advice | None = None
    """Why the control is not green with nothing applied."""
    note: str | None = None
    """Why there is no suggestion."""
    silent_rules: tuple[str, ...] = ()
    """The patterns that a script searches for, and that no edit made it object to."""

    @property
    def exit(self) -> Exit:
        if self.dead:
            return Exit.DEAD_OR_STALE
        is_any_caught = any(each.verdict == "caught" and not each.advice for each in self.suggestions)
        return Exit.VERIFIED if is_any_caught else Exit.REJECTED
