"""Run one suite's candidates, world by world."""

from collections.abc import Sequence
from dataclasses import replace

from twinhook.engine.worker import Worker, World
from twinhook.fixes import ids
from twinhook.fixes.suites import SUPPORTED, NoRunner, Suite, shown
from twinhook.tools.tool import Focus
from twinhook.verdict.facts import Observation
from twinhook.verdict.fix import Candidate, FixRun, FixWorld, showing

_HANG_FACTOR, _HANG_MARGIN = 10, 10.0
"""With no timeout given, a run hangs once it takes this many green runs, plus these seconds."""


class SuiteTrial:
    def __init__(self, worker: Worker, suite: Suite, number: int, timeout: float | None) -> None:
        self.runs: list[FixRun] = []
        self.candidates: dict[str, Candidate] = {}
        self.control = suite.choices[0]
        self._worker = worker
        self._suite = suite
        self._number = number
        self._timeout = timeout
        self._focus = ids.focus(suite.language, suite.wanted)
        self._passing: list[str] = []
        self._hung: set[str] = set()
        self._parts: dict[tuple[str, ...], None] = {}

    @property
    def is_idle(self) -> bool:
        """Nothing passed on the fix, so other worlds can show nothing."""
        return not self._passing

    def run(self, world: FixWorld, attempt: int) -> None:
        if not self.runs:
            self._find_candidates()
        elif world == "after":
            self._keep(world, attempt, self._passing, self._observe(world, self._focus))
        elif pending := [test for test in self._passing if world != "before" or test not in self._hung]:
            self._cover(world, attempt, pending, whole=pending == self._passing)

    @property
    def has_parts(self) -> bool:
        return bool(self._parts)

    def confirm_parts(self) -> None:
        """On the fix: a test that fails only when run apart from the others has caught nothing."""
        for part in self._parts:
            self._keep("after", 0, part, self._observe("after", self._only(part)))

    def _find_candidates(self) -> None:
        seen = self._first_report()
        spelling = ids.Ids(self._runner(seen), self.control.cwd)
        printed = [*(test.id for test in seen.passed), *(p.id for p in seen.problems if p.kind == "test")]
        whole = FixRun("after", 1, seen)
        for wanted in self._suite.wanted:
            found, guess = spelling.among(wanted, printed), spelling.spelled(wanted)
            unloaded = not wanted.names and showing(whole, guess).outcome != "empty"
            lone = wanted.expected or (unloaded and all(c.file != wanted.file for c in self.candidates.values()))
            for test in found or ([guess] if lone else []):
                self.candidates.setdefault(test, Candidate(test, wanted.file, wanted.added, self._number))
        if self.candidates:
            run = self._keep("after", 1, list(self.candidates), seen)
            self._passing = [test for test in self.candidates if run.report(test) == []]

    def _first_report(self) -> Observation:
        first = None
        for choice in self._suite.choices:
            self.control = replace(choice, timeout=self._timeout)
            seen = self._observe("after", self._focus)
            # A script that stopped at the red of another language's runner may still have one for this.
            if self._runner(seen) in seen.runner.split("+") or seen.exit is None or _stopped_by_tests(seen):
                limit = self._timeout or _HANG_FACTOR * seen.seconds + _HANG_MARGIN
                self.control = replace(self.control, timeout=limit)
                return seen
            first = first or seen
        assert first
        said = "".join(f"\n  {line}" for line in first.lines[-3:] or filter(None, [first.detail]))
        raise NoRunner(
            f"`{shown(self._suite.choices[0].run)}` started no test runner for {self._suite.wanted[0].file} "
            f"(exit {first.exit}).{said}\n"
            f"Install the runner, or name the command with --run or `fixes.run`. check works with {SUPPORTED}."
        )

    def _runner(self, seen: Observation) -> str:
        """A script may have started several, and one that hangs may have reported nothing."""
        own = {"python": ("pytest", "unittest"), "javascript": ("vitest", "jest", "node-test"), "go": ("go-test",)}
        names = own[self._suite.language]
        return next((name for name in names if name in seen.runner.split("+")), names[0])

    def _cover(self, world: FixWorld, attempt: int, pending: Sequence[str], whole: bool = False) -> None:
        """A hang, a crash, `-x` or a file that cannot be loaded may hide other candidates. Those are run again."""
        groups = [(tuple(pending), whole)]
        while groups:
            group, whole = groups.pop()
            run = self._keep(world, attempt, group, self._observe(world, self._focus if whole else self._only(group)))
            if not whole and any(showing(run, test).outcome in ("failure", "crash") for test in group):
                self._parts[group] = None
            missing = tuple(test for test in group if run.report(test) is None)
            smaller = self._split(group, missing, run.observation, whole)
            groups += [(part, False) for part in reversed(smaller)]
            settled = set(group).difference(*smaller)
            self._hung |= {test for test in settled if showing(run, test).outcome == "timeout"}

    def _split(
        self, group: tuple[str, ...], missing: tuple[str, ...], seen: Observation, whole: bool
    ) -> list[tuple[str, ...]]:
        if not missing or seen.outcome in ("pass", "empty"):
            return []
        # A whole file may have been stopped by a test that is no candidate.
        others = whole and seen.outcome != "broken" and (seen.runner != "pytest" and self._suite.language != "go")
        if missing != group or (others and (seen.exit is not None or len(group) == 1)):
            return [missing]
        files = {self.candidates[test].file: None for test in group}
        if len(files) > 1 and self._suite.language != "go":
            return [tuple(test for test in group if self.candidates[test].file == file) for file in files]
        return [(test,) for test in group] if len(group) > 1 and seen.outcome != "broken" else []

    def _only(self, tests: Sequence[str]) -> Focus:
        files = tuple(dict.fromkeys(self.candidates[test].file for test in tests))
        return Focus(files, tuple(tests), language=self._suite.language)

    def _observe(self, world: FixWorld, focus: Focus) -> Observation:
        return self._worker.observe(self.control, World(world, focus=focus))

    def _keep(self, world: FixWorld, attempt: int, tests: Sequence[str], seen: Observation) -> FixRun:
        asked = set(tests)
        seen = replace(seen, passed=tuple(test for test in seen.passed if test.id in asked))
        self.runs.append(FixRun(world, attempt, seen, tuple(tests), self._number))
        return self.runs[-1]


def _stopped_by_tests(seen: Observation) -> bool:
    return seen.runner != "script" and seen.exit != 0


class BaseTrial(SuiteTrial):
    """Tests that must be green in every world."""

    @property
    def is_idle(self) -> bool:
        return False

    def run(self, world: FixWorld, attempt: int) -> None:
        seen = self._observe(world, self._focus) if self.runs else self._first_report()
        if not self.runs and not (self._focus.tests or seen.runner == "pytest"):
            spelling = ids.Ids(self._runner(seen), self.control.cwd)
            if named := tuple(spelling.spelled(wanted) for wanted in self._suite.wanted if wanted.names):
                self._focus = replace(self._focus, tests=named)
                seen = self._observe(world, self._focus)
        self._keep(world, attempt, (), seen)
