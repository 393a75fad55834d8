"""A small defect that is derived from code, and the mark that shows whether a run comes to it."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple, get_args

FearedKind = Literal["guard", "filter", "lock", "role", "await"]
DefectKind = Literal[
    FearedKind,
    "result",
    "return",
    "condition",
    "operator",
    "constant",
    "dropped",
    "value",
    "boundary",
    "body",
    "undone",
]
"""The kinds that users fear most come first, and then those that a test is likeliest to notice by an assertion."""
FEARED = get_args(FearedKind)
WRONG = "twinhook_wrong"
"""The function through which a defect of the kind `result` passes a value."""
GIVEN: Final = "given"
"""What a mark notes in place of a kind of value, if a test itself has called its function."""

BOOLEAN = ("true", "false")
SEVERAL_TYPES = ("several",)
"""What a defect needs that is only for a value whose type varies from call to call."""


class Mark(NamedTuple):
    """A stretch of code that notes each time it runs, and what kind of value it had."""

    start: int
    end: int
    form: Literal["value", "condition", "statement", "given"]

    @property
    def when_given(self) -> "Mark":
        """The same place, as a trace has it where a test itself had called the function."""
        return self._replace(form=GIVEN)


class NamedFunction(NamedTuple):
    """A function or method, with its first and last line."""

    name: str
    first: int
    last: int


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
    function: NamedFunction | None = None
    """The innermost one around it. A function with no name counts as a part of the one that holds it."""
    last_line: int = 0

    @property
    def is_forced_condition(self) -> bool:
        return self.needs in (("true",), ("false",))

    @property
    def needs_no_type(self) -> bool:
        """It can be tried although no mark has seen a value."""
        return self.is_forced_condition or not self.needs

    @property
    def can_be_met(self) -> bool:
        """One that needs a type has to have a mark, which shows the type."""
        return self.mark is not None or self.needs_no_type

    def fits(self, values: Set[str]) -> bool:
        """Say whether it changes anything in a run whose mark saw these kinds of value, without a type error."""
        if self.is_forced_condition:
            return not values.isdisjoint(self.needs)
        if self.needs == SEVERAL_TYPES:
            return len({"boolean" if kind in BOOLEAN else kind for kind in values}) > 1
        return bool(values) and (not self.needs or values <= set(self.needs))

    def applied(self, data: bytes) -> bytes:
        return data[: self.start] + self.new + data[self.end :]


class FunctionBody(NamedTuple):
    """A function, and the defect that takes its body away."""

    name: str
    """With the classes and functions around it."""
    span: tuple[int, int]
    """The bytes of its body."""
    defect: Defect
