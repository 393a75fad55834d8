"""What was seen of a fix, and its verdict. A fix is a twin with one mutation: the old code under the new tests."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

from twinhook.errors import Exit
from twinhook.verdict.attribution import Attribution, MutationVerdict, attribute, is_green, raised
from twinhook.verdict.facts import Isolation, Observation, Outcome, Problem, Refused
from twinhook.verdict.test_id import TestId
from twinhook.verdict.twin import EXITS, Verdict, agreed

FixWorld = Literal["after", "before", "neutral"]
FixReason = Literal["fails-on-fix", "base-test", "neutral", "caught", "unstable", "no-candidate", "not-caught"]
SOURCE = "source"
"""Among `raises`: any exception that passes through the project's own code."""
EXECUTES_NOTHING = "it executes none of the changed code"
USES_NEW_NAME = "it uses a name that the old code lacks"
"""These two stand in place of the message of a failure that earns no credit."""
_GREEN = Observation("pass", 0)


@dataclass(frozen=True)
class Worlds:
    """Ids of commits; the staged change has the id of a tree, and a first commit comes after the empty tree."""

    before: str
    after: str
    neutral: str | None = None
    neutral_reason: str | None = None


@dataclass(frozen=True)
class FixPolicy:
    """The settings by which a fix is judged."""

    attempts: int = 2
    timeout: float | None = None
    raises: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Files or ids, from the root, in place of the candidates found."""
    base_tests: tuple[str, ...] = ()
    test_globs: tuple[str, ...] = ()
    """`fixes.tests`, which says what is not put back."""
    expect: str | None = None
    """For a script as the proof: the text that it must print on the old code alone."""


@dataclass(frozen=True)
class Candidate:
    """A test that the fix added or changed."""

    id: TestId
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

    def report(self, test: TestId) -> list[Problem] | None:
        """List a test's problems: none if it passed. Gives None if the run says nothing of it."""
        if test in self._reports:
            return self._reports[test]
        # Some runners report the subtest that failed, and not the test around it.
        if below := [problem for problem in self._problems if test.has_case(problem.id)]:
            return below
        around = [problem for problem in self._problems if problem.id.holds(test)]
        nearest = max((problem.id for problem in around), key=len, default=None)
        # What stops its file or its suite stops it too, but is never its own catch.
        stops = (problem for problem in around if problem.id == nearest and problem.outcome != "timeout")
        return [Problem(p.id, "broken" if p.outcome == "broken" else "crash", message=p.message) for p in stops] or None


@dataclass(frozen=True)
class FixFacts:
    """Everything that was seen of a fix."""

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
    fenced: bool = False


@dataclass(frozen=True)
class TestOutcome:
    """What one attempt at one world showed of one candidate."""

    outcome: Outcome
    run: FixRun
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class CandidateResult:
    """One candidate with its verdict, and what each world showed of it."""

    candidate: Candidate
    verdict: MutationVerdict
    reason: str | None
    on_fix: TestOutcome | None
    on_old: tuple[TestOutcome, ...] = ()
    on_neutral: TestOutcome | None = None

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
    """A fix with its verdict."""

    facts: FixFacts
    verdict: Verdict
    reason: FixReason
    tests: tuple[CandidateResult, ...]
    waiver: str | None = None
    """The reason in the commit's `No-Twin` trailer. The verdict stays the true one, but does not fail the command."""

    @property
    def exit(self) -> Exit:
        return Exit.VERIFIED if self.waiver else EXITS[self.verdict]

    @property
    def refused_on_fix(self) -> Refused:
        """What the fence kept a run from reaching, in which a candidate did not pass on the fix."""
        runs = (test.on_fix.run for test in self.tests if test.on_fix and test.after != "pass")
        return next((run.observation.refused for run in runs if run.observation.refused), Refused())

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


def outcome_of(run: FixRun, test: TestId) -> TestOutcome:
    """Say what one run showed of one test."""
    problems = run.report(test)
    if problems is None:  # Skipped, or the run never came to it.
        stopped = run.observation.outcome in ("broken", "crash", "timeout") and not run.observation.passed
        hung = run.observation.exit is None
        return TestOutcome(run.observation.outcome if stopped or hung else "empty", run)
    outcomes = [problem.outcome for problem in problems]
    return TestOutcome(
        "failure" if "failure" in outcomes else outcomes[0] if outcomes else "pass", run, tuple(problems)
    )


def _outcomes(candidate: Candidate, world: FixWorld, facts: FixFacts) -> list[TestOutcome]:
    """List every run that reported a test. In an attempt where none did, the last run stands for it."""
    attempts: dict[int, list[FixRun]] = {}
    for run in facts.runs:
        if run.world == world and run.suite == candidate.suite and candidate.id in run.asked:
            attempts.setdefault(run.attempt, []).append(run)
    found = []
    for runs in attempts.values():
        reporting = [run for run in runs if run.report(candidate.id) is not None]
        found += [outcome_of(run, candidate.id) for run in reporting or runs[-1:]]
    return found


def _worst(outcomes: list[TestOutcome]) -> TestOutcome | None:
    return min(outcomes, key=lambda seen: (seen.outcome == "pass", seen.outcome == "empty"), default=None)


def _judge_candidate(candidate: Candidate, facts: FixFacts) -> CandidateResult:
    on_fix, on_old = _worst(_outcomes(candidate, "after", facts)), _outcomes(candidate, "before", facts)
    if on_fix is None or on_fix.outcome != "pass" or not on_old:
        return CandidateResult(candidate, "not-run", None, on_fix)
    found = agreed([_attribute(seen, facts) for seen in on_old])
    on_neutral = _worst(_outcomes(candidate, "neutral", facts))
    return CandidateResult(candidate, found.verdict, found.reason, on_fix, tuple(on_old), on_neutral)


def _attribute(result: TestOutcome, facts: FixFacts) -> Attribution:
    """Judge a candidate by the rule of a twin, as if it were a control of its own that is green on the fix."""
    accepts = partial(_is_accepted, facts)
    alone = Observation(result.outcome, exit=int(result.outcome != "pass"), problems=result.problems)
    found = attribute(alone, _GREEN, None, accepts)
    if found.verdict == "caught" and result.run.observation.exit == 0:
        alone = replace(alone, exit=0)
    seen = result.run.observation
    on_fix = next(
        (run.observation for run in facts.runs if (run.world, run.suite) == ("after", result.run.suite)), seen
    )
    alone = replace(alone, escaped=seen.escaped, refused=seen.refused.beyond(on_fix.refused))
    return attribute(alone, _GREEN, None, accepts)


def _is_accepted(facts: FixFacts, problem: Problem) -> bool:
    names = facts.policy.raises
    return any(through_source(problem, facts) if name == SOURCE else raised(problem, name) for name in names)
