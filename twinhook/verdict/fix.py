"""What was seen of a fix, and its verdict. A fix is a twin with one mutation: the old code under the new tests."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from twinhook.errors import Exit
from twinhook.verdict.attribution import Attribution, MutationVerdict, is_green, raised
from twinhook.verdict.facts import Isolation, Observation, Outcome, Problem
from twinhook.verdict.twin import EXITS, Verdict, settle

FixWorld = Literal["after", "before", "neutral"]
FixReason = Literal["fails-on-fix", "base-test", "neutral", "caught", "unstable", "no-candidate", "not-caught"]
SOURCE = "source"
"""Among `raises`: any exception that passes through the project's own code."""


@dataclass(frozen=True)
class Worlds:
    """Ids of commits; the staged change has the id of a tree, and a first commit comes after the empty tree."""

    before: str
    after: str
    neutral: str | None = None
    neutral_reason: str | None = None


@dataclass(frozen=True)
class FixPolicy:
    attempts: int = 2
    timeout: float | None = None
    raises: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Files or ids, from the root, in place of the candidates found."""
    base_tests: tuple[str, ...] = ()
    test_globs: tuple[str, ...] = ()
    """`fixes.tests`, which says what is not put back."""


@dataclass(frozen=True)
class Candidate:
    id: str
    file: str
    added: bool = False
    """The fix added it, as opposed to changing it."""
    suite: int = 0
    """Its place in `FixFacts.commands`."""


@dataclass(frozen=True)
class FixRun:
    """One run of one command in one world."""

    world: FixWorld
    attempt: int
    observation: Observation
    tests: tuple[str, ...] = ()
    """The candidates that it was asked for. A run of base tests has none."""
    suite: int = 0

    @cached_property
    def _reports(self) -> dict[str, list[Problem]]:
        reports: dict[str, list[Problem]] = {test.id: [] for test in self.observation.passed}
        for problem in self._problems:
            reports.setdefault(problem.id, []).append(problem)
        return reports

    @cached_property
    def _problems(self) -> list[Problem]:
        """A runner that is ended at the time limit may report what was still running as crashed or broken."""
        trusted = ("failure", "timeout", *(() if self.observation.exit is None else ("crash", "broken")))
        return [
            problem for problem in self.observation.problems if problem.kind == "test" and problem.outcome in trusted
        ]

    @cached_property
    def asked(self) -> frozenset[str]:
        return frozenset(self.tests)

    def report(self, test: str) -> list[Problem] | None:
        """Empty if the test passed; None if the run does not say."""
        if test in self._reports:
            return self._reports[test]
        starts = tuple(test + _SUBTEST[runner] for runner in self.observation.runner.split("+") if runner in _SUBTEST)
        if starts and (below := [p for p in self._problems if p.id.startswith(starts)]):
            return below
        ends = (at for at in range(len(test) - 1, 0, -1) if test.startswith(_NESTING, at))
        above = next((found for at in ends if (found := self._reports.get(test[:at]))), [])
        # What stops its file or its suite stops it too, but is never its own catch.
        stops = (problem for problem in above if problem.outcome != "timeout")
        return [Problem(p.id, "broken" if p.outcome == "broken" else "crash", message=p.message) for p in stops] or None


_SUBTEST = {"node-test": " / ", "go-test": "/"}
"""These runners report the subtest that failed, and not the test around it."""
_NESTING = ("::", " > ", " / ", " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ", "/", ".")


@dataclass(frozen=True)
class FixFacts:
    worlds: Worlds
    policy: FixPolicy = FixPolicy()
    commands: tuple[str, ...] = ()
    """For the reader, one for each suite. Never run."""
    isolation: Isolation = "copy"
    put_back: tuple[str, ...] = ()
    """The files that differ before the fix."""
    candidates: tuple[Candidate, ...] = ()
    runs: tuple[FixRun, ...] = ()
    source: tuple[str, ...] = ()
    """Of the files in the tracebacks seen, those that are not tests."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Showing:
    """What one attempt at one world showed of one candidate."""

    outcome: Outcome
    run: FixRun
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class CandidateResult:
    candidate: Candidate
    verdict: MutationVerdict
    reason: str | None
    on_fix: Showing | None
    on_old: tuple[Showing, ...] = ()
    on_neutral: Showing | None = None

    @property
    def id(self) -> str:
        return self.candidate.id

    @property
    def after(self) -> Outcome | None:
        return self.on_fix.outcome if self.on_fix else None

    @property
    def before(self) -> Outcome | None:
        return self.on_old[0].outcome if self.on_old else None


@dataclass(frozen=True)
class FixResult:
    facts: FixFacts
    verdict: Verdict
    reason: FixReason
    tests: tuple[CandidateResult, ...]

    @property
    def exit(self) -> Exit:
        return EXITS[self.verdict]

    @property
    def weak(self) -> bool:
        """Every candidate that ran passes without the change."""
        return {test.verdict for test in self.tests} - {"not-run"} == {"survived"}


def judge_fix(facts: FixFacts) -> FixResult:
    tests = tuple(_judge_candidate(candidate, facts) for candidate in facts.candidates)
    verdicts = {test.verdict for test in tests}
    rules: tuple[tuple[bool, Verdict, FixReason], ...] = (
        (any(test.after not in (None, "pass", "empty") for test in tests), "dead", "fails-on-fix"),
        (bool(red_base_runs(facts)), "inconclusive", "base-test"),
        (any(test.on_neutral and test.on_neutral.outcome != "pass" for test in tests), "rejected", "neutral"),
        ("caught" in verdicts, "verified", "caught"),
        ("inconclusive" in verdicts, "inconclusive", "unstable"),
        (not tests, "rejected", "no-candidate"),
        (True, "rejected", "not-caught"),
    )
    return next(FixResult(facts, verdict, reason, tests) for applies, verdict, reason in rules if applies)


def red_base_runs(facts: FixFacts) -> list[FixRun]:
    return [run for run in facts.runs if not run.tests and not is_green(run.observation)]


def through_source(problem: Problem, facts: FixFacts) -> bool:
    return not set(problem.frames).isdisjoint(facts.source) and "ImportError" not in problem.raises


def showing(run: FixRun, test: str) -> Showing:
    problems = run.report(test)
    if problems is None:  # Skipped, or the run never came to it.
        stopped = run.observation.outcome in ("broken", "crash", "timeout") and not run.observation.passed
        hung = run.observation.exit is None
        return Showing(run.observation.outcome if stopped or hung else "empty", run)
    outcomes = [problem.outcome for problem in problems]
    return Showing("failure" if "failure" in outcomes else outcomes[0] if outcomes else "pass", run, tuple(problems))


def _showings(candidate: Candidate, world: FixWorld, facts: FixFacts) -> list[Showing]:
    """Every run that reported it. In an attempt where none did, the last one, which asked for the fewest tests."""
    attempts: dict[int, list[FixRun]] = {}
    for run in facts.runs:
        if run.world == world and run.suite == candidate.suite and candidate.id in run.asked:
            attempts.setdefault(run.attempt, []).append(run)
    telling = ([r for r in runs if r.report(candidate.id) is not None] or runs[-1:] for runs in attempts.values())
    return [showing(run, candidate.id) for runs in telling for run in runs]


def _worst(showings: list[Showing]) -> Showing | None:
    return min(showings, key=lambda seen: (seen.outcome == "pass", seen.outcome == "empty"), default=None)


def _judge_candidate(candidate: Candidate, facts: FixFacts) -> CandidateResult:
    on_fix, on_old = _worst(_showings(candidate, "after", facts)), _showings(candidate, "before", facts)
    if on_fix is None or on_fix.outcome != "pass" or not on_old:
        return CandidateResult(candidate, "not-run", None, on_fix)
    found = settle([_attribute(seen, facts) for seen in on_old])
    on_neutral = _worst(_showings(candidate, "neutral", facts))
    return CandidateResult(candidate, found.verdict, found.reason, on_fix, tuple(on_old), on_neutral)


def _attribute(seen: Showing, facts: FixFacts) -> Attribution:
    if seen.outcome == "pass":
        return Attribution("survived", "weak")
    if seen.outcome == "timeout":
        return Attribution("inconclusive", "timeout")
    if not any(_counts(problem, facts) for problem in seen.problems):
        return Attribution("unattributed", "unexpected" if seen.outcome == "failure" else seen.outcome)
    return Attribution("survived", "swallowed") if seen.run.observation.exit == 0 else Attribution("caught")


def _counts(problem: Problem, facts: FixFacts) -> bool:
    if problem.outcome != "crash":
        return problem.outcome == "failure" and problem.certain
    accepted = facts.policy.raises
    return any(through_source(problem, facts) if name == SOURCE else raised(problem, name) for name in accepted)
