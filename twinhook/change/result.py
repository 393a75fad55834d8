"""The result of reviewing a whole change."""

from dataclasses import dataclass
from typing import TypeVar

from twinhook.change.findings import (
    AddedTests,
    AffectedTwin,
    ChangedExpectations,
    ClaimedFix,
    Finding,
    Gaps,
    NewWaivers,
    Waiver,
    WeakenedTests,
    WeakenedTwin,
    exit_of,
)
from twinhook.errors import Exit
from twinhook.verdict.defence import ChangedExpectation, Gap, WeakenedTest
from twinhook.verdict.new_code import NewCodeResult
from twinhook.verdict.twin import TwinResult, Verdict

F = TypeVar("F", bound=Finding)


@dataclass(frozen=True)
class ReviewResult:
    """All findings on a change, and the views of them that reports need."""

    base: str
    findings: tuple[Finding, ...] = ()
    changed: tuple[str, ...] = ()
    """The paths that differ from the base."""

    @property
    def exit(self) -> int:
        return exit_of(self.findings)

    @property
    def verdict(self) -> Verdict:
        """`verified` says that nothing blocks the change. There may be warnings and waivers."""
        if self.exit == Exit.DEAD_OR_STALE:
            verdicts = [*(twin.verdict for twin in self.twins), *(fix.verdict for fix in self.fixes)]
            return "dead" if "dead" in verdicts or "stale" not in verdicts else "stale"
        return "verified" if not self.exit else "rejected" if self.exit == Exit.REJECTED else "inconclusive"

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.blocks)

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.is_warning and not finding.blocks)

    @property
    def waivers(self) -> tuple[Waiver, ...]:
        return tuple(waiver for finding in self.of_kind(NewWaivers) if not finding.blocks for waiver in finding.waivers)

    @property
    def fixes(self) -> tuple[ClaimedFix, ...]:
        return self.of_kind(ClaimedFix)

    @property
    def added_tests(self) -> NewCodeResult | None:
        return next((finding.result for finding in self.of_kind(AddedTests)), None)

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return tuple(gap for finding in self.of_kind(Gaps) for gap in finding.gaps)

    @property
    def weakened_tests(self) -> tuple[WeakenedTest, ...]:
        return tuple(test for finding in self.of_kind(WeakenedTests) for test in finding.tests)

    @property
    def changed_expectations(self) -> tuple[ChangedExpectation, ...]:
        return tuple(test for finding in self.of_kind(ChangedExpectations) for test in finding.tests)

    @property
    def twins(self) -> tuple[TwinResult, ...]:
        return tuple(finding.result for finding in self.of_kind(AffectedTwin))

    @property
    def weakened(self) -> tuple[WeakenedTwin, ...]:
        return self.of_kind(WeakenedTwin)

    def of_kind(self, kind: type[F]) -> tuple[F, ...]:
        return tuple(finding for finding in self.findings if isinstance(finding, kind))
