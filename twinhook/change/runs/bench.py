"""Try suggestions on the traced tests of one suite, many in one world, and note how each test reacts to each."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from twinhook.change.runs.traced_tests import TracedTest, TracedTests
from twinhook.engine import warm_start
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trial import NotGreen, Trial
from twinhook.engine.world import WHOLE, Strategy, World
from twinhook.languages import language_of
from twinhook.languages.outline import Wanted
from twinhook.mutations.changes import Changes, FileChange
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation, Passed, Problem
from twinhook.verdict.test_id import TestId

Reaction = Literal["passed", "caught", "raised", "objected", "stumbled", "crashed", "hung", "unknown"]
"""`caught` is by an assertion of the test, and `raised` by an exception that the code raises on purpose. Any other
exception is `crashed` if it came through the source or is about a type, `stumbled` if the test could not parse or find
something, and else `objected`."""
BY_EXCEPTION: tuple[Reaction, ...] = ("raised", "objected", "stumbled", "crashed")
FAILED: tuple[Reaction, ...] = ("caught", *BY_EXCEPTION)
RED: tuple[Reaction, ...] = (*FAILED, "hung")
Plan = Mapping[Suggestion, Sequence[TracedTest]]
"""The defects of one world, each with the tests that are to meet it."""

_WRONG_TYPE = frozenset({"TypeError", "AttributeError"})
"""A wrong result may hold a value of another type, as in place of an empty list. Any use of that fails."""
_UNREADABLE = re.compile(r"(Decode|Syntax|Parser?|YAML|Lookup|OS)Error|YAMLException|StopIteration")
_OF_THE_SYSTEM = re.compile(r"(Error: )?E[A-Z]{4,}: ")
"""In JavaScript such an error has the same class as one that the project throws."""
_TIMES_THE_TRACE, _MARGIN, _MARGIN_ONCE_MEASURED = 4, 5.0, 1.5
"""The time limit is tight, because a hang proves nothing and someone is waiting."""
_FIRST_CASES = 6
"""A test with many cases meets a defect with a sample of them first, since one red case is enough."""
_START = 3.0
"""Seconds that are taken to be the start of the runner, which no part is spared."""
_MOST_FILES_LOADED = 6
"""With more, loading them all takes longer than it saves, since most runs need one or two."""
_SLOW_STARTS = 3
"""After so many in a row, the warm server has evidently not kept the test files loaded."""


class Bench:
    """Runs worlds that hold one defect for each test. Call `confirm` before a red is believed."""

    def __init__(self, suite: TracedTests, shortcuts: bool = True, plain: Sequence[Passed] = ()) -> None:
        """Without `shortcuts`, each world holds one defect and starts cold.

        `plain` are the tests that passed in a run with no marks, if there was one. Their times then set the limits. And
        since they have passed twice, one that is red alone is not taken for flaky, but runs after those before it.
        """
        self.suite = suite
        self._shortcuts = shortcuts
        self._gives_company = bool(plain)
        self._need_company: set[TracedTest] = set()
        self._seconds = {each.id: each.seconds for each in (plain or suite.trace.seen.passed)}
        self._passed_sample: set[tuple[TracedTest, Suggestion]] = set()
        self._sampled: set[TracedTest] = set()
        """The tests that the present run holds only a sample of."""
        self._starts: list[float] = []
        """For each run that came to its end, the seconds that it took apart from its tests."""
        self.tests = list(suite.tests)
        self.unstable: list[TracedTest] = []
        """Those that were not green with nothing applied. They are taken out of `tests`."""
        self.reactions: defaultdict[TracedTest, dict[Suggestion, Reaction]] = defaultdict(dict)
        self.worlds = 0
        self._trial = Trial(suite.trial.worker, suite.control, suite.trace.seen, is_green=self._is_green)
        self._asked: Sequence[TracedTest] = ()
        self._by_ids = True
        self._go_alone: set[Suggestion] = set()
        self._unconfirmed: dict[TracedTest, bool] = {}
        """The tests that were red, and whether only a sample of their cases was run."""
        self._expects_red = True
        # The first worlds are for the added tests, and the trace may have run many others.
        others = sum(test.seconds for test in self.tests if not test.wanted.added)
        self._last_seconds = suite.trace.seen.seconds - others * any(test.wanted.added for test in self.tests)
        has_few_files = len({test.wanted.file for test in self.tests}) <= _MOST_FILES_LOADED
        self._loads_all = shortcuts and suite.runner.keeps_files_loaded and has_few_files
        """Each run names all test files, so that the warm server can keep them loaded."""
        self._is_first_run = True
        """Of one search. What the server loads in it must hold no defect."""

    def has_time(self, to_keep: float = 0) -> bool:
        """Say whether another world and `confirm` fit in the time that is left, less `to_keep`."""
        # Until a world has shown otherwise, the trace's slow start is taken for a first build, and counts only once.
        once = 0 if self.worlds else min(self.suite.seconds_around_tests, self._last_seconds)
        return self._trial.worker.session.stop.seconds_left - to_keep > once + 3 * (self._last_seconds - once)

    def packed(self, wishes: Iterable[tuple[Suggestion, Sequence[TracedTest]]]) -> Plan:
        """Put as many wishes into one world as fit, first things first. No test in it reaches two of its defects."""
        plan: dict[Suggestion, list[TracedTest]] = {}
        busy: set[TracedTest] = set()
        for suggestion, tests in wishes:
            others = [each for each in plan if each != suggestion]
            if suggestion not in plan and plan and not self._fits_beside(suggestion, plan):
                continue
            fresh = (test for test in tests if test not in busy and suggestion not in self.reactions[test])
            if free := [test for test in fresh if not any(_may_meet(test, each) for each in others)]:
                plan.setdefault(suggestion, []).extend(free)
                busy.update(free)
        return plan

    def run(self, plan: Plan, credited: Sequence[Reaction] = (), expects_red: bool | None = None) -> None:
        """Run one world. A reaction that is to be `credited` directly follows a green run of the same tests.

        That run is made first if it `expects_red`, and by default if the last world was so.
        """
        tests = [test for each in plan.values() for test in each]
        self._expects_red = self._expects_red if expects_red is None else expects_red
        pairs = ((test, suggestion) for suggestion, own in plan.items() for test in own)
        self._sampled = {pair[0] for pair in pairs if self._may_sample(pair[0]) and pair not in self._passed_sample}
        seen = self._observe(list(plan), tests, credited)
        if seen is None:
            return
        reactions = self._under(list(plan), seen, tests)
        # Tests that a failure kept from running, as under `-x`, get another turn. A hang or a broken build is final.
        is_final = not any(each in RED for each in reactions.values())
        for suggestion, own in plan.items():
            for test in own:
                if reactions[test] == "passed" and test in self._sampled:
                    self._passed_sample.add((test, suggestion))
                elif reactions[test] != "unknown" or (is_final and len(plan) == 1):
                    self._note(test, suggestion, reactions[test])
                elif is_final:
                    self._go_alone.add(suggestion)

    def red_under_all(self, suggestions: Sequence[Suggestion], tests: Sequence[TracedTest]) -> list[TracedTest]:
        """List the tests that do not pass with all of these defects at once. No two of them may overlap."""
        self._sampled = set()
        seen = self._observe(suggestions, tests, ())
        return [test for test, reaction in self._read(seen, tests).items() if reaction != "passed"] if seen else []

    def run_other_files(self, suggestions: Sequence[Suggestion], files: Sequence[str], seconds: float) -> Observation:
        """Run test files that have not been traced, and usually take `seconds`, with all of these defects at once."""
        own = [each for each in suggestions if each.file in self.suite.trace.files]
        limit = _TIMES_THE_TRACE * (seconds + _START) + _MARGIN
        part = Part.of_source((Wanted(path, expected=False) for path in files), self.suite.suite.language)
        # This bench's own trial would set the limits by its trace, which may have run only a few quick tests.
        trial = Trial(self._trial.worker, self.suite.control)
        return trial.explore(World("survivors", self._changes(own), most_seconds=limit), Strategy(part))

    def confirm(self) -> None:
        """Run the tests that were red once more with nothing applied. One that is not green loses its reactions."""
        self._sampled = {test for test, was_sample in self._unconfirmed.items() if was_sample}
        self._asked, self._unconfirmed = [test for test in self._unconfirmed if test not in self.unstable], {}
        while self._asked:
            self._asked = self._drop_red(self._trial.part_green_again(self._strategy(self._asked)))
        self._is_first_run = True

    def _observe(
        self, defects: Sequence[Suggestion], tests: Sequence[TracedTest], credited: Sequence[Reaction]
    ) -> Observation | None:
        self._asked, self.worlds = tests, self.worlds + 1
        began, limit = time.monotonic(), self.time_limit(tests)
        world = World(f"{defects[0].kind}-{defects[0].line}", self._changes(defects), most_seconds=limit)
        strategy = self._strategy(tests, world.changes)

        def may_count(seen: Observation) -> bool:
            return not set(self._under(defects, seen, tests).values()).isdisjoint(credited or ("caught",))

        starts_green = (self._is_first_run and self._loads_all) or (credited and self._expects_red)
        self._is_first_run = False
        try:
            if starts_green:
                seen = self._trial.changed(world, strategy)
            elif not credited:
                seen = self._trial.explore(world, strategy)
            else:
                seen = self._trial.changed_if(may_count, world, strategy)
        except NotGreen as error:
            seen = error.seen
            if not self._gives_up_ids(seen):
                self._drop_red(seen)
            return None
        if self._gives_up_ids(seen):
            return self._observe(defects, tests, credited)
        self._expects_red = may_count(seen)
        if seen.exit is not None:
            self._starts.append(_start_of(seen))
            is_slow = min(self._starts[-_SLOW_STARTS:]) > _start_of(self.suite.trace.seen) / 4
            self._loads_all &= not (is_slow and len(self._starts) >= _SLOW_STARTS)
        self._last_seconds = self._last_seconds if seen.exit is None else time.monotonic() - began
        return seen

    def time_limit(self, tests: Sequence[TracedTest]) -> float:
        """Go by how long these tests have taken, and by the starts of this bench's runs, or else the trace's."""
        every, run = self.suite.tests, self._with_company(tests)
        own, files = (
            sum(self._seconds.get(case, 0) for test in run for case in self._cases_of(test)),
            len({test.wanted.file for test in run}),
        )
        rest = self.suite.seconds_around_tests
        if not self._is_interpreted:  # Most of the rest is the build.
            return _TIMES_THE_TRACE * (own + rest) + _MARGIN
        share = 1 if self._loads_all else files / len({test.wanted.file for test in every})
        by_trace = _TIMES_THE_TRACE * (own + max(rest * share, min(rest, _START))) + _MARGIN
        start = max(self._starts, default=math.inf) * files + (rest if self._loads_all else 0)
        by_runs = _TIMES_THE_TRACE * own + 2 * start + _MARGIN_ONCE_MEASURED
        return min(by_trace, by_runs)

    @property
    def _is_interpreted(self) -> bool:
        return all(file.suggester.notes_load for file in self.suite.trace.files.values())

    def _gives_up_ids(self, seen: Observation) -> bool:
        """Go over to choosing tests by their source, if some were not found by ids that change with each run."""
        is_lost = self._by_ids and seen.outcome in ("pass", "empty") and not self._is_green(seen) and not seen.escaped
        self._by_ids &= not is_lost
        return is_lost

    def _note(self, test: TracedTest, suggestion: Suggestion, reaction: Reaction) -> None:
        self.reactions[test][suggestion] = reaction
        if reaction in RED:
            self._unconfirmed[test] = self._unconfirmed.get(test, True) and test in self._sampled

    def _drop_red(self, seen: Observation) -> list[TracedTest]:
        """Take out the tests that were not green with nothing applied. Gives those that get company instead."""
        red = [test for test, reaction in self._read(seen, self._asked).items() if reaction != "passed"]
        lonely = [test for test in red if self._gives_company and test not in self._need_company]
        self._need_company.update(lonely)
        self._sampled -= self._need_company
        for test in (each for each in red if each not in lonely):
            self.tests.remove(test)
            self.unstable.append(test)
            self.reactions.pop(test, None)
        return lonely

    def _may_sample(self, test: TracedTest) -> bool:
        is_plain = self._shortcuts and self._by_ids and not self._need_company
        return is_plain and len(test.cases) > 2 * _FIRST_CASES

    def _cases_of(self, test: TracedTest) -> Sequence[TestId]:
        return test.cases[:: len(test.cases) // _FIRST_CASES] if test in self._sampled else test.cases

    def _with_company(self, tests: Sequence[TracedTest]) -> list[TracedTest]:
        """Put tests in their order, with all that stand before one which needs company."""
        asked, every = set(tests), self.suite.tests
        last = max(map(every.index, asked & self._need_company), default=-1)
        return [test for number, test in enumerate(every) if number < last or test in asked]

    def _fits_beside(self, suggestion: Suggestion, plan: Plan) -> bool:
        if not self._shortcuts or any(
            each.defect.mark is None or each.defect.may_hang or each in self._go_alone for each in (suggestion, *plan)
        ):
            return False
        is_met = any(_may_meet(test, suggestion) for tests in plan.values() for test in tests)
        return not is_met and not any(map(suggestion.overlaps, plan))

    def _changes(self, suggestions: Sequence[Suggestion]) -> Changes:
        changes = []
        for path in dict.fromkeys(each.file for each in suggestions):
            file = self.suite.trace.files[path]
            data = file.suggester.with_defects(each.defect for each in suggestions if each.file == path)
            changes.append(FileChange(path, file.blob, replace(file.blob, data=data)))
        return tuple(changes)

    def _strategy(self, tests: Sequence[TracedTest], changes: Changes = ()) -> Strategy:
        suite, language = self.suite, self.suite.suite.language
        how = WHOLE.spawn
        if self._shortcuts:
            how = warm_start.cheapest_spawn(self._trial.worker, suite.control, suite.runner, changes)
        self._loads_all &= how is not WHOLE.spawn
        in_order = self._with_company(tests)
        if not self._by_ids:
            return Strategy(Part.of_source((test.wanted for test in in_order), language), how)
        files = tuple(dict.fromkeys(test.wanted.file for test in (suite.tests if self._loads_all else in_order)))
        cases = tuple(case for test in in_order for case in self._cases_of(test))
        return Strategy(Part(files, cases, language=language, is_repeated=self._loads_all), how)

    def _is_green(self, seen: Observation) -> bool:
        return all(reaction == "passed" for reaction in self._read(seen, self._asked).values())

    def _under(
        self, defects: Sequence[Suggestion], seen: Observation, tests: Sequence[TracedTest]
    ) -> dict[TracedTest, Reaction]:
        """Read a world's run. Where code is not compiled, tests that cannot be loaded without a body have needed it."""
        is_needed = defects[0].kind == "body" and self._is_interpreted and seen.outcome == "broken" and seen.exit
        return dict.fromkeys(tests, "crashed") if is_needed else self._read(seen, tests)

    def _read(self, seen: Observation, tests: Sequence[TracedTest]) -> dict[TracedTest, Reaction]:
        by_id = {case: test for test in tests for case in test.cases}
        by_name = {(case.file, case.names): test for case, test in by_id.items()}

        def owner(id: TestId) -> TracedTest | None:
            """A subtest has an id of its own, and a case may have another one in each run."""
            if test := by_id.get(id):
                return test
            test = by_name.get((id.file, id.names))
            if test and (not test.wanted.rows or any(case.has_case(id) for case in test.cases)):
                return test
            alike = (each for each in tests if not each.wanted.rows and self.suite.runner.is_wanted(id, each.wanted))
            return None if self._by_ids else next(alike, None)

        reactions: dict[TracedTest, Reaction] = dict.fromkeys(tests, "unknown")
        if not seen.escaped:
            reactions |= {test: "passed" for each in seen.passed if (test := owner(each.id))}
        problems = [(test, each) for each in seen.problems if each.outcome != "broken" and (test := owner(each.id))]
        reds = [(test, self._reaction_to(problem, seen)) for test, problem in problems]
        reactions |= dict(sorted(reds, key=lambda pair: -RED.index(pair[1])))  # Of its cases, the best one counts.
        return reactions

    def _reaction_to(self, problem: Problem, seen: Observation) -> Reaction:
        if problem.outcome == "timeout":
            return "hung"
        files = self.suite.trace.files
        source = [files[path].blob.data for path in problem.frames if path in files and files[path].defects]
        # An `assert` in the project's own code would fail any test.
        is_own_assertion = problem.outcome == "failure" and not any(re.search(rb"\bassert\b", data) for data in source)
        if is_own_assertion and problem.certain and seen.exit != 0:
            return "crashed" if _relays_a_crash(problem) else "caught"
        if _OF_THE_SYSTEM.match(problem.message):
            return "stumbled"
        kind = re.escape(problem.raises[0].encode()) if problem.raises else b"(?!)"
        if any(re.search(rb"\b(raise|throw|assert)\b.*" + kind, data) for data in source):
            return "raised"
        if source or not _WRONG_TYPE.isdisjoint(problem.raises):
            return "crashed"
        return "stumbled" if any(map(_UNREADABLE.search, problem.raises)) else "objected"


def _relays_a_crash(problem: Problem) -> bool:
    language = language_of(problem.id.file)
    return language is not None and re.search(language.relayed_crash, problem.message) is not None


def _start_of(seen: Observation) -> float:
    """Give the seconds that a run took apart from the tests that passed."""
    return max(seen.seconds - sum(test.seconds for test in seen.passed), 0)


def _may_meet(test: TracedTest, suggestion: Suggestion) -> bool:
    return (suggestion.file, suggestion.defect.mark) in test.hits
