"""What the rules find, as data. `reports.findings` has the words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from twinhook.errors import Exit
from twinhook.registry.model import Control, Position
from twinhook.verdict.defence import ChangedExpectation, Consulted, Gap, WeakenedTest
from twinhook.verdict.twin import MutationResult, TwinResult, Verdict

if TYPE_CHECKING:
    from twinhook.verdict.fix import FixResult
    from twinhook.verdict.new_code import NewCodeResult

RuleName = Literal[
    "fix", "added-tests", "weakened-tests", "expectations", "gaps", "twin", "weakened", "waiver", "registry", "tree"
]
FixVerdict = Verdict | Literal["untested", "waived"]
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
class Waiver:
    """Something that a change lets through unproven."""

    kind: WaiverKind
    what: str
    """A commit's id, `CONTROL`, `CONTROL:MUTATION`, or a key of the registry."""
    why: str
    """The author's reason where one is given, else what has changed."""
    file: str | None = None
    line: int = 1

    @classmethod
    def at(cls, position: Position, kind: WaiverKind, what: str, why: str) -> "Waiver":
        return cls(kind, what, why, position.file, position.line)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What one rule found. It blocks the change unless its exit is `VERIFIED`."""

    rule: RuleName
    exit: int = Exit.VERIFIED
    is_warning: bool = True
    """If it does not block, the user should still act on it. Otherwise it is a proof, or only for the record."""

    @property
    def blocks(self) -> bool:
        return self.exit != Exit.VERIFIED


@dataclass(frozen=True)
class BrokenRegistry(Finding):
    """The registry cannot be loaded. That only warns in a hook, and only if HEAD's was broken too."""

    cause: str


@dataclass(frozen=True)
class BrokenBaseRegistry(Finding):
    """The base's registry cannot be loaded, so nothing is compared with it."""

    cause: str


@dataclass(frozen=True)
class TreeNeedsAttention(Finding):
    """Something happened to the user's tree while the rules ran."""

    text: str


@dataclass(frozen=True)
class LiveMutation(Finding):
    """A file is staged while a run in place has a mutant in it."""

    path: str
    world: str


@dataclass(frozen=True)
class Deferred(Finding):
    """The time ran out before a rule was done."""

    seconds: float
    controls: tuple[str, ...] = ()
    """The twins that were left, if the rule knows them."""


@dataclass(frozen=True)
class HeldBlock(Finding):
    """The pre-commit stage found tests or code at fault, and left it to the message to excuse them."""


@dataclass(frozen=True)
class NewScripts(Finding):
    """Check scripts that the change adds with no twin."""

    paths: tuple[str, ...]


@dataclass(frozen=True)
class NewWaivers(Finding):
    """What the change newly lets through. It blocks only under `--no-waivers`."""

    waivers: tuple[Waiver, ...]


@dataclass(frozen=True)
class AddedTests(Finding):
    """The verdicts of the tests that the change adds."""

    result: "NewCodeResult"


@dataclass(frozen=True)
class WeakenedTests(Finding):
    """Tests of the base that caught a defect which nothing stops after the change."""

    tests: tuple[WeakenedTest, ...]
    unjudged: int = 0
    """How many more of the altered tests could not be tried."""
    compared: int = 0
    """How many were tried, weakened or not."""
    hollowed: tuple[str, ...] = ()
    """The ids of other tests, which pin no value any more. No defect was found that only they stopped."""


@dataclass(frozen=True)
class ChangedExpectations(Finding):
    """Tests whose form on the base fails on the new code."""

    tests: tuple[ChangedExpectation, ...]


@dataclass(frozen=True)
class Gaps(Finding):
    """Changed code that no test defends, the gap that matters most first."""

    gaps: tuple[Gap, ...]
    untried: int
    """How many defects there was no time for."""
    consulted: Consulted


@dataclass(frozen=True)
class TestsNotTried(Finding):
    """The tests that a rule needs could not be run."""

    cause: str


@dataclass(frozen=True)
class ClaimedFix(Finding):
    """What became of a commit that claims a fix."""

    commit: str
    subject: str
    verdict: FixVerdict
    result: "FixResult | None" = None
    place: tuple[str, int] | None = None
    """The file and line to which a remark belongs."""
    obstacle: Literal["time", "no-runner", "error", "not-source"] | None = None
    """Why it was not checked."""
    detail: str = ""
    """The cause of an obstacle, the file that is not source, or a waiver's reason."""
    has_scripts: bool = False
    """The registry has a script that could prove it."""


@dataclass(frozen=True)
class AffectedTwin(Finding):
    """A twin that the change affects, with its result after the change."""

    control: Control
    result: TwinResult
    excuse: Literal["as-on-base", "fence", "not-compared"] | None = None
    """Why it does not block, although it is not verified."""


@dataclass(frozen=True)
class StaleEdit(Finding):
    """An edit that no longer applies, in a twin that cannot be run now."""

    name: str
    cause: str


@dataclass(frozen=True)
class NeedsRealTree(Finding):
    """Affected twins with `in-place`, which a private copy cannot judge."""

    controls: tuple[str, ...]


@dataclass(frozen=True)
class WeakenedTwin(Finding):
    """A mutation that the base's control caught, that the change dropped, and that nothing catches now."""

    control: str
    twin: TwinResult
    """The run of the dropped mutations after the change."""
    result: MutationResult


def exit_of(findings: Iterable[Finding]) -> int:
    exits = {finding.exit for finding in findings}
    return next((exit for exit in _WORST_FIRST if exit in exits), Exit.VERIFIED)
