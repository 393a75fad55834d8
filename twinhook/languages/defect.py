"""A small defect that is derived from code, and the mark that shows whether a run comes to it."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

DefectKind = Literal["return", "condition", "operator", "constant", "dropped", "value", "boundary"]
"""The kinds that a test is likeliest to notice by an assertion come first."""

BOOLEAN = ("true", "false")
SEVERAL_TYPES = ("several",)
"""What a defect needs that is only for a value whose type varies from call to call."""


@dataclass(frozen=True)
class Mark:
    """A stretch of code that notes each time it runs, and what kind of value it had."""

    start: int
    end: int
    form: Literal["value", "condition", "statement"]


@dataclass(frozen=True)
class Defect:
    """The bytes of a file from `start` up to `end` become `new`."""

    kind: DefectKind
    start: int
    end: int
    new: bytes
    line: int
    definition: str
    """The name of the top-level definition that it lies in."""
    mark: Mark | None
    """None for code that runs as its file loads."""
    needs: tuple[str, ...] = ()
    """The kinds of value for which it is a defect at all, such as "number" or "true". With none, any will do."""
    may_hang: bool = False

    def fits(self, values: Set[str]) -> bool:
        """Say whether it changes anything in a run whose mark saw these kinds of value, without a type error."""
        if self.kind == "condition":
            return not values.isdisjoint(self.needs)
        if self.needs == SEVERAL_TYPES:
            return len({"boolean" if kind in BOOLEAN else kind for kind in values}) > 1
        return bool(values) and (not self.needs or values <= set(self.needs))

    def applied(self, data: bytes) -> bytes:
        return data[: self.start] + self.new + data[self.end :]
