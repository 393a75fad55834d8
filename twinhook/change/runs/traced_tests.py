"""Run some tests of a project once, with marks in the code, and learn what each of them executes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.project import Project
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.change.runs.suites import Suite
from twinhook.engine import warm_start
from twinhook.engine.place import Place
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import Hits, TestBody, Trace, joined, trace
from twinhook.engine.worker import Worker
from twinhook.engine.world import Strategy
from twinhook.languages.outline import DeclaredTest, Wanted
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation
from twinhook.verdict.fix import FixRun
from twinhook.verdict.test_id import TestId


@dataclass(frozen=True, eq=False)
class TracedTest:
    """One test that passed, with all its cases."""

    id: str
    wanted: Wanted
    cases: tuple[TestId, ...]
    home: TestFile
    """The file that declares it, which is another for a test that is inherited."""
    declared: DeclaredTest | None
    hits: Hits
    was_entered: bool
    """The mark at the start of its body ran. Otherwise its `hits` are those of its whole file or suite."""
    seconds: float

    @cached_property
    def names(self) -> frozenset[str]:
        """The words by which its source refers to other code."""
        uses = self.declared.code.uses if self.declared else ()
        return frozenset(word for use in uses for word in use.split("."))

    @cached_property
    def source(self) -> bytes:
        """Its body, where the outline has it."""
        body = self.home.body_of(self.declared)
        return (body and body.text) or b""

    @cached_property
    def files(self) -> frozenset[str]:
        """The source files that it executes."""
        return frozenset(path for path, _ in self.hits)

    def reaches(self, suggestion: Suggestion) -> bool:
        """Say whether it comes to a defect. One that runs at loading is reached by its name, or in its file."""
        defect = suggestion.defect
        if defect.mark is None:
            return defect.needs_no_type and (defect.definition in self.names or suggestion.file in self.files)
        return suggestion.is_hit(self.hits)


@dataclass(frozen=True)
class Marking:
    """Which source files get marks."""

    source: Sequence[str]
    other_source: Sequence[str] = ()
    """These get only enough to show that a test executes them."""


class TracedTests(ChosenTests):
    """A suite whose first run is a trace. `tests` are those that passed in it."""

    def __init__(
        self, worker: Worker[Place], project: Project, suite: Suite, marking: Marking, part: Part | None
    ) -> None:
        """The worker holds the tree of the `project`. A `part` is run in place of the suite's wanted tests."""
        super().__init__(worker, suite, 0, None)
        self.project = project
        self.marking = marking
        self._part = part or self._part
        self.trace = Trace(Observation("empty", None), {})

    def begin(self) -> None:
        for runner in self._worker.resolved(self.control).runners[:1]:  # It starts while the marks are being made.
            warm_start.warm_up(self._worker, self.control, runner)
        super().begin()
        broken = {problem.id.file for problem in self.trace.seen.problems if problem.outcome == "broken"}
        rest = [each for each in self.suite.wanted if each.file not in broken]
        if self.is_idle and broken - {""} and rest and len(rest) < len(self.suite.wanted):
            self._part = self._only(rest)  # One file that cannot be loaded stops them all.
            super().begin()
        warm_start.warm_up(self._worker, self.control, self.runner)

    @cached_property
    def tests(self) -> list[TracedTest]:
        seconds = {each.id: each.seconds for each in self.trace.seen.passed}
        tests = []
        for wanted, cases in self.cases_by_test().items():
            if passing := tuple(filter(self._is_passing, cases)):
                home, declared = declaration(self.project, wanted)
                own = self._hits_of(passing, (home.path, declared.body)) if declared and declared.body else None
                id = cases[0] if len(cases) == 1 else self.runner.id_of(wanted, self.control.cwd)
                hits = self.trace.hits if own is None else own
                taken = sum(seconds.get(case, 0) for case in passing)
                tests.append(TracedTest(id, wanted, passing, home, declared, hits, own is not None, taken))
        return tests

    @cached_property
    def seconds_around_tests(self) -> float:
        """What the trace took apart from the `tests`: the start of the runner, and loading or building."""
        return max(self.trace.seen.seconds - sum(test.seconds for test in self.tests), 0)

    def _hits_of(self, cases: Sequence[TestId], body: TestBody) -> Hits | None:
        """Several classes may inherit one body. Its runs are then told apart by the order in which they passed."""
        runs, sharing = self.trace.runs_of_tests.get(body, []), self._cases_by_body.get(body, [])
        if len(runs) != len(sharing) or len(sharing) == len(cases):
            return self.trace.by_test.get(body)
        return joined(run for run, case in zip(runs, sharing, strict=True) if case in cases)

    @cached_property
    def _cases_by_body(self) -> dict[TestBody, list[TestId]]:
        found: dict[TestBody, list[TestId]] = {}
        for case in (each.id for each in self.trace.seen.passed):
            home, declared = self.project.declarations(case.file).get(case.names, (None, None))
            if home and declared and declared.body:
                found.setdefault((home.path, declared.body), []).append(case)
        return found

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """All that fit in the marked source, in its order."""
        files = self.trace.files.items()
        return [Suggestion(path, defect, file.blob) for path, file in files for defect in file.defects]

    def run_without_marks(self) -> Observation:
        return super()._run_on_fix()

    def is_red(self, case: TestId) -> bool:
        """Say whether the trace showed a test to fail, or its file not to load."""
        return bool(self._first_run.report(case))

    def _is_passing(self, case: TestId) -> bool:
        return self._first_run.report(case) == []

    @cached_property
    def _first_run(self) -> FixRun:
        return FixRun("after", 1, self.trace.seen)

    def _run_on_fix(self) -> Observation:
        # Every test of a file is marked, or what the others execute would be taken for a wanted one's.
        bodies = [body for path in {each.file: None for each in self.suite.wanted} for body in self._bodies_in(path)]
        self.trace = trace(self.trial, self.marking.source, bodies, Strategy(self._part), self.marking.other_source)
        return self.trace.seen

    def _bodies_in(self, path: str) -> Iterator[tuple[str, tuple[int, int]]]:
        file = self.project.test_code.get(path)
        own = [(file, test) for test in file.outline.tests] if file and file.outline else []
        every = (*own, *self.project.declarations(path).values())
        yield from dict.fromkeys((home.path, test.body) for home, test in every if test.body)


def declaration(project: Project, wanted: Wanted) -> tuple[TestFile, DeclaredTest | None]:
    """Find a wanted test in an outline, and the file that has it."""
    return project.declarations(wanted.file).get(wanted.names) or (project.test_code[wanted.file], None)


def each_test_in(project: Project, paths: Sequence[str]) -> list[Wanted]:
    """Want every test of these files, each by its own name where the outline has it."""
    declared = (
        Wanted(path, names, expected=False) for path in paths for names in project.test_code[path].tests_by_name
    )
    return [*declared, *(Wanted(path, expected=False) for path in paths if project.is_test(path))]
