"""A test's id, with the parts that it was made from."""

import re
from collections.abc import Sequence
from typing import Self

_WORD_WITH_DIGITS = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]+")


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


def renamed(before: Sequence[TestId], now: Sequence[TestId]) -> dict[TestId, TestId]:
    """Match the ids that are new in a run with those that it lacks, where they differ only in words with digits.

    An id may hold a time, an address or a random value.
    """
    earlier, present = set(before), set(now)
    missing: dict[tuple[str, str], list[TestId]] = {}
    for test in before:
        if test not in present:
            missing.setdefault(_shape(test), []).append(test)
    matched = {}
    for test in now:
        if test not in earlier and (alike := missing.get(_shape(test))):
            matched[test] = alike.pop(0)
    return matched


def _shape(test: TestId) -> tuple[str, str]:
    return test.file, _WORD_WITH_DIGITS.sub("0", test)
