"""What the tests do not defend: gaps in changed code, and defects that only the base's tests stopped."""

from dataclasses import dataclass
from typing import Literal

from twinhook.verdict.new_code import TriedDefect

Consulted = Literal["all", "some", "own"]
"""Which tests had their say: all that could matter, the change's own and some older ones, or only its own."""
Minor = Literal["same-without", "speed", "repeat"]
"""Why a gap matters little. It skips a branch whose value the tests need, and they get the same from the code after it.
Or it lies in code that is there for speed. Or an earlier gap of its file makes the same edit in the same code."""


@dataclass(frozen=True)
class Gap:
    """Changed code in which a defect fails no test, or which no test executes."""

    kind: Literal["survived", "unreached"]
    defect: TriedDefect
    what: str
    """The kind of the defect, such as "guard" or "condition"."""
    function: str
    test: str | None
    """The one to extend."""
    waiver: str | None = None
    minor: Minor | None = None


@dataclass(frozen=True)
class WeakenedTest:
    """A test of the base that caught a defect which nothing stops after the change."""

    id: str
    file: str
    line: int
    fate: Literal["deleted", "not-run", "altered"]
    defect: TriedDefect
    waiver: str | None = None
    is_own_bug: bool = False
    """The defect puts back code as it was before the commit that brought the test."""
    is_reverted: bool = False
    """A revert has changed its file, and a revert may take tests away."""

    @property
    def is_excused(self) -> bool:
        return bool(self.waiver) or self.is_reverted


@dataclass(frozen=True)
class ChangedExpectation:
    """A test whose form on the base fails by assertion on the new code."""

    id: str
    file: str
    line: int
    message: str
