"""The result of reviewing a whole change."""

from dataclasses import dataclass
from typing import Literal

from twinhook.errors import Exit
from twinhook.verdict.finding import Finding, Waiver, Weakened, exit_of
from twinhook.verdict.fix import FixResult
from twinhook.verdict.new_code import NewCodeResult
from twinhook.verdict.twin import TwinResult, Verdict

FixVerdict = Verdict | Literal["untested", "waived"]


@dataclass(frozen=True)
class ClaimedFix:
    commit: str
    subject: str
    verdict: FixVerdict
    result: FixResult | None = None


@dataclass(frozen=True)
class ReviewResult:
    base: str
    findings: tuple[Finding, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    fixes: tuple[ClaimedFix, ...] = ()
    added_tests: NewCodeResult | None = None
    twins: tuple[TwinResult, ...] = ()
    weakened: tuple[Weakened, ...] = ()
    changed: tuple[str, ...] = ()
    """The paths that differ from the base."""

    @property
    def exit(self) -> int:
        return exit_of(self.findings)

    @property
    def verdict(self) -> Verdict:
        """`verified` says that nothing blocks the change. There may be warnings and waivers."""
        if self.exit == Exit.DEAD_OR_STALE:
            is_dead = any(each.verdict == "dead" for each in self.twins) or any(
                each.verdict == "dead" for each in self.fixes
            )
            return "dead" if is_dead else "stale"
        return "verified" if not self.exit else "rejected" if self.exit == Exit.REJECTED else "inconclusive"

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.blocks)

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not (finding.blocks or finding.is_proof))
