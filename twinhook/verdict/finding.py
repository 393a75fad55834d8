"""What one rule of the policy found. The git hooks, `review` and the agents' hook all tell it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from twinhook.errors import Exit
from twinhook.verdict.twin import MutationResult

Rule = Literal["fix", "added-tests", "twin", "weakened", "waiver", "registry", "tree"]
WaiverKind = Literal[
    "no-twin",
    "raises",
    "accepted",
    "exempt",
    "hook-false",
    "removed-mutation",
    "altered-mutation",
    "removed-control",
    "looser-control",
    "looser-policy",
    "allow",
    "no-fence",
]

_WORST_FIRST = (Exit.ATTENTION, Exit.USAGE, Exit.DEAD_OR_STALE, Exit.REJECTED, Exit.INCONCLUSIVE)


@dataclass(frozen=True)
class Remark:
    """A text for one line of one file."""

    file: str
    line: int
    about: str
    """The name of a test, a mutation or a commit."""
    text: str


@dataclass(frozen=True)
class Finding:
    """What one rule tells the user. It blocks the change unless its exit is `VERIFIED`."""

    rule: Rule
    text: str
    exit: int = Exit.VERIFIED
    remarks: tuple[Remark, ...] = ()
    way_round: str = ""
    """How a person may let the change through as it is. A coding agent is not told."""
    is_proof: bool = False
    """It is good news. Any other finding that does not block is a warning."""

    @property
    def blocks(self) -> bool:
        return self.exit != Exit.VERIFIED

    @property
    def whole_text(self) -> str:
        return f"{self.text}\n{self.way_round}" if self.way_round else self.text


@dataclass(frozen=True)
class Waiver:
    """Something that a change lets through unproven."""

    kind: WaiverKind
    what: str
    """A commit's id, `CONTROL`, `CONTROL:MUTATION`, or a key of the registry."""
    why: str
    """The author's reason where one is given, else what has changed."""
    file: str | None = None
    line: int = 1


@dataclass(frozen=True)
class Weakened:
    """A mutation that the base's control caught, that the change dropped, and that nothing catches now."""

    control: str
    result: MutationResult


def exit_of(findings: Iterable[Finding]) -> int:
    exits = {finding.exit for finding in findings}
    return next((exit for exit in _WORST_FIRST if exit in exits), Exit.VERIFIED)
