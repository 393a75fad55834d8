"""Set up the benches for one side of a change: those of its own tests, and those of older ones when they are needed."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence

from twinhook.change.candidates.tested_source import all_source, first_that_fit
from twinhook.change.change import Change
from twinhook.change.runs.bench import Bench
from twinhook.change.runs.interleaving import interleaved
from twinhook.change.runs.last_search import LastSearch
from twinhook.change.runs.suites import NoRunner, Suite, Suites, Unsupported
from twinhook.change.runs.test_map import TestMap
from twinhook.change.runs.traced_tests import Marking, TracedTests, each_test_in
from twinhook.engine.engine import Engine
from twinhook.engine.place import Place
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.worker import Worker
from twinhook.errors import UsageError
from twinhook.languages import language_of
from twinhook.languages.files import is_test_file
from twinhook.languages.language import among_data
from twinhook.languages.outline import Wanted
from twinhook.tools.launch import Part


class Benches(contextlib.ExitStack):
    """All benches on the tree after a change. They share one worker, which is lent when the first needs it."""

    def __init__(self, change: Change, engine: Engine) -> None:
        super().__init__()
        self.change = change
        self.all: list[Bench] = []
        self.refusals: list[UsageError] = []
        """Why some tests could not be started."""
        self.whole_files: set[str] = set()
        """The test files of which every test has been traced."""
        self.map = TestMap(engine.state, change)
        self.last_search = LastSearch(engine.state, change)
        self._engine = engine
        self._worker: Worker[Place] | None = None

    def add(self, wanted: Sequence[Wanted], source: Sequence[str]) -> list[Bench]:
        """Trace these tests, with marks in those of the `source` files that are in their language."""
        return self._benches((suite, Marking(_alike(source, suite)), None) for suite in self._suites(wanted))

    def with_executed(self, wanted: Sequence[Wanted], source: Sequence[str]) -> list[str]:
        """Add to the `source` the files that these tests execute, first those that each came to last.

        In a large project, names alone may not lead there. Where no file is left to find, nothing is run.
        """
        known = set(source)
        a_test_in = {language_of(each.file): each.file for each in wanted}
        others = [path for test in a_test_in.values() for path in all_source(self.change, test) if path not in known]
        languages = set(map(language_of, others))
        suites = self._suites([each for each in wanted if language_of(each.file) in languages])
        scouts = self._benches((suite, Marking((), _alike(others, suite)), None) for suite in suites)
        self.all = [bench for bench in self.all if bench not in scouts]
        ways = (dict.fromkeys(path for path, _ in reversed(test.hits)) for bench in scouts for test in bench.tests)
        return [*source, *first_that_fit(self.change, interleaved(ways))]

    def widened(self, bench: Bench, wanted: Sequence[Wanted]) -> list[Bench]:
        """Trace some tests of a bench again, if they execute source that it has no marks in. They stay with it too."""
        marked = bench.suite.marking.source
        source = self.with_executed(wanted, marked)
        wider = self.add(wanted, source) if len(source) > len(marked) else []
        self.all = [each for each in self.all if each not in wider]
        return wider

    def add_files(self, paths: Sequence[str], source: Sequence[str], as_configured: bool = False) -> list[Bench]:
        """Trace all tests of these files, and keep in the map what they execute.

        A test stays with an earlier bench that has all its cases. `as_configured` names no file to the runner, so
        that only its own settings choose.
        """
        self.whole_files.update(paths)
        plans = []
        for suite in self._suites(each_test_in(self.change, paths)):
            files = [Wanted(path, expected=False) for path in dict.fromkeys(each.file for each in suite.wanted)]
            marking = Marking(_alike(source, suite), all_source(self.change, files[0].file))
            plans.append((suite, marking, Part.of_source(() if as_configured else files, suite.language)))
        known = {case for bench in self.all for test in bench.tests for case in test.cases if not as_configured}
        benches = self._benches(plans)
        for bench in (each for each in benches if each.tests):
            self.map.note(bench.suite)
            bench.tests = [test for test in bench.tests if not known.issuperset(test.cases)]
        return benches

    def add_older(self, paths: Sequence[str], single: Sequence[Wanted], source: Sequence[str]) -> list[Bench]:
        """Trace whole files and `single` tests. One of those that does not pass alone is traced with its file."""
        benches = self.add(single, source)
        passing = {(test.wanted.file, test.wanted.names) for bench in benches for test in bench.tests}
        need_company = {each.file for each in single if (each.file, each.names) not in passing}
        return [*benches, *self.add_files(sorted({*paths, *need_company}), source)]

    def moved_by(self, suggestions: Sequence[Suggestion], paths: Sequence[str]) -> list[Wanted]:
        """Run files that the map knows under all of these defects, with no trace. Gives what may have noticed one."""
        found: list[Wanted] = []
        not_run = {path: Wanted(path, expected=False) for path in paths}
        for suite in self._suites(list(not_run.values())):
            files = [each.file for each in suite.wanted]
            alike = (bench for bench in self.all if bench.suite.tests and bench.suite.suite.choices == suite.choices)
            if bench := next(alike, None):
                found += self.map.moved(files, bench.run_other_files(suggestions, files, self.map.seconds(files)))
                for path in files:
                    del not_run[path]
        return [*found, *not_run.values()]

    def test_files(self, beside: Collection[str]) -> list[str]:
        """List all files that hold tests, in the languages of these files."""
        languages, code = set(map(language_of, beside)), self.change.test_code
        own = (path for path in code if language_of(path) in languages and not among_data(path))
        return [path for path in own if is_test_file(path) or code[path].language.inline_tests(code[path].data)]

    def _suites(self, wanted: Sequence[Wanted]) -> Iterator[Suite]:
        code = self.change.test_code
        readable = [each for each in wanted if each.file in code and code[each.file].language.has_suggestions]
        if not readable:
            return
        self._worker = self._worker or self.enter_context(self._engine.worker(self.change.checkout(self.change.after)))
        suites, refusals = Suites(self.change, self._worker.root, self._engine.env).of(readable)
        self.refusals += refusals
        for suite in suites:
            if suite.by_comparison or suite.choices[0].in_place:
                self.refusals.append(Unsupported("They can only run whole, or only in your own tree."))
            else:
                yield suite

    def _benches(self, plans: Iterable[tuple[Suite, Marking, Part | None]]) -> list[Bench]:
        benches = []
        for suite, marking, part in plans:
            assert self._worker
            traced = TracedTests(self._worker, self.change, suite, marking, part)
            try:
                traced.begin()
            except NoRunner as refusal:
                self.refusals.insert(0, refusal)
            else:
                benches.append(Bench(traced))
        self.all += benches
        return benches


def _alike(source: Sequence[str], suite: Suite) -> list[str]:
    return [path for path in source if language_of(path) is language_of(suite.wanted[0].file)]
