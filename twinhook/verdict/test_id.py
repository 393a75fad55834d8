"""A test's id, with the parts that it was made from."""

from collections.abc import Sequence
from typing import Self


class TestId(str):
    """It reads and compares as the text that its runner prints. Only its tool builds it; nobody splits it again."""

    __test__ = False  # Or pytest would collect this class wherever a test imports it.

    file: str
    """Relative to the root. Empty where the runner names no file."""
    names: tuple[str, ...]
    """Its package if it has no file, its classes or suites, then its own name. Empty for a whole file."""
    case: tuple[str, ...]
    """Its parameters, or the subtests that lead to it."""

    def __new__(cls, text: str, file: str = "", names: Sequence[str] = (), case: Sequence[str] = ()) -> Self:
        self = super().__new__(cls, text)
        self.file, self.names, self.case = file, tuple(names), tuple(case)
        return self

    def holds(self, other: "TestId") -> bool:
        """Say whether this is the file, the suite or the test that `other` lies in."""
        own, inner = (*self.names, *self.case), (*other.names, *other.case)
        is_place = bool(self.file or own)
        return is_place and self.file == other.file and len(own) < len(inner) and inner[: len(own)] == own

    def has_case(self, other: "TestId") -> bool:
        """Say whether `other` is one of this test's cases or subtests."""
        return self.names == other.names and self.holds(other)
