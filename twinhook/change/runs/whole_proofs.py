"""Proofs of a fix by a command that reports no tests: a script, or a type checker.

Each run is judged by the rule of a twin, and then written down as the result of one candidate.
"""

from dataclasses import replace

from twinhook.change.runs.suite_runs import SuiteRuns
from twinhook.change.runs.suites import Suite
from twinhook.engine.place import Place
from twinhook.engine.worker import Worker
from twinhook.languages.shell.calls import spelled
from twinhook.verdict.attribution import attribute, is_green
from twinhook.verdict.facts import Expect, Observation, Passed, Problem
from twinhook.verdict.fix import Candidate, FixWorld
from twinhook.verdict.test_id import TestId


class ScriptProof(SuiteRuns):
    """A script that is green on the fix, and on the old code fails with the expected text."""

    def __init__(self, worker: Worker[Place], suite: Suite, timeout: float | None, text: str) -> None:
        super().__init__(worker, suite, 0, timeout)
        self._part = None
        self._expect = Expect(output=text)
        self.sought = self._expect.sought
        self._id = TestId(spelled(self.control.run or ()))
        self.candidates[self._id] = Candidate(self._id, "", added=True)

    def begin(self) -> None:
        self._keep("after", 1, self._run_on_fix())

    def _keep(self, world: FixWorld, attempt: int, seen: Observation) -> None:
        if is_green(seen):
            seen = replace(seen, passed=(Passed(self._id),), problems=())
        elif seen.outcome == "empty":
            seen = replace(seen, passed=(), problems=())
        else:
            seen = replace(seen, problems=(self._problem(seen, self.trial.baseline or seen),))
        self._runs.append(self._record(world, attempt, [self._id], seen))

    def _problem(self, seen: Observation, on_fix: Observation) -> Problem:
        if seen.outcome in ("crash", "broken", "timeout"):
            raised = next((each for each in seen.problems if each.outcome == seen.outcome), Problem(self._id, "crash"))
            return replace(raised, id=self._id, outcome=seen.outcome, kind="test", message=seen.detail)
        if attribute(seen, on_fix, self._expect).verdict == "caught":
            return Problem(self._id, "failure", message=self._expect.output or "")
        cause = "it prints the text on the fix too" if on_fix.found else f"it does not print {self._expect.output!r}"
        return Problem(
            self._id, "failure", message=cause if seen is not on_fix else "".join(seen.lines[-1:]), certain=False
        )


class TypeProof(SuiteRuns):
    """A type checker on the candidates' files. The test of a fix to a type fails nowhere else."""

    @property
    def is_idle(self) -> bool:
        return not self.candidates

    def begin(self) -> None:
        self._part = None
        seen = self._run_on_fix()
        # It is only a second chance, so a checker that cannot run, or that objects to the fix, gives no candidate.
        objects_to = {problem.id.file for problem in seen.problems}
        for wanted in self.suite.wanted if seen.outcome in ("pass", "failure") and seen.runner != "script" else ():
            id = TestId(f"{wanted.file}: types", wanted.file, ["types"])
            if wanted.file not in objects_to:
                self.candidates[id] = Candidate(id, wanted.file, wanted.added, self._number)
        self._keep("after", 1, seen)

    def _is_green(self, seen: Observation) -> bool:
        files = {id.file for id in self.candidates}
        return seen.outcome in ("pass", "failure") and all(each.id.file not in files for each in seen.problems)

    def _keep(self, world: FixWorld, attempt: int, seen: Observation) -> None:
        passed, problems = [], []
        for id in self.candidates if seen.outcome in ("pass", "failure") else ():
            findings = [problem for problem in seen.problems if problem.id.file == id.file]
            # Any use of a new name fails on the old code, so that is a failure to load and no catch.
            missing = [finding for finding in findings if "ImportError" in finding.raises]
            if findings:
                first = (missing or findings)[0]
                message = f"{first.id.names[0]}: {first.message}"
                problems.append(Problem(id, "broken" if missing else "failure", message=message))
            else:
                passed.append(Passed(id))
        if self.candidates:
            seen = replace(seen, passed=tuple(passed), problems=tuple(problems))
            self._runs.append(self._record(world, attempt, list(self.candidates), seen))
