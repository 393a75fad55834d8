"""Try suggestions on the traced tests of one suite, many in one world, and note how each test reacts to each."""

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
from twinhook.engine.world import Strategy, World
from twinhook.mutations.changes import Changes, FileChange
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation, Problem
from twinhook.verdict.test_id import TestId

Reaction = Literal["passed", "caught", "raised", "crashed", "unknown"]
"""`caught` is by an assertion of the test, and `raised` by an exception that the code raises on purpose."""
RED: tuple[Reaction, ...] = ("caught", "raised", "crashed")
Plan = Mapping[Suggestion, Sequence[TracedTest]]
"""The defects of one world, each with the tests that are to meet it."""

_TIMES_THE_TRACE, _MARGIN = 4, 5.0
"""The time limit is tight, because a hang proves nothing and someone is waiting."""
_START = 3.0
"""Seconds that are taken to be the start of the runner, which no part is spared."""


class Bench:
    """Runs worlds that hold one defect for each test. Call `confirm` before a red is believed."""

    def __init__(self, suite: TracedTests) -> None:
        self.suite = suite
        self.tests = list(suite.tests)
        self.unstable: list[TracedTest] = []
        """Those that were not green with nothing applied. They are taken out of `tests`."""
        self.reactions: defaultdict[TracedTest, dict[Suggestion, Reaction]] = defaultdict(dict)
        self.worlds = 0
        self._trial = Trial(suite.trial.worker, suite.control, suite.trace.seen, is_green=self._is_green)
        self._asked: Sequence[TracedTest] = ()
        self._by_ids = True
        self._go_alone: set[Suggestion] = set()
        self._unconfirmed: dict[TracedTest, None] = {}
        self._expects_red = True
        self._last_seconds = suite.trace.seen.seconds

    def has_time(self, to_keep: float = 0) -> bool:
        """Say whether another world and `confirm` fit in the time that is left, less `to_keep`."""
        return self._trial.worker.session.stop.seconds_left - to_keep > 3 * self._last_seconds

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

    def run(self, plan: Plan, for_credit: bool) -> None:
        """Run one world. A red that is `for_credit` directly follows a green run of the same tests."""
        tests = [test for each in plan.values() for test in each]
        seen = self._observe(list(plan), tests, for_credit)
        if seen is None:
            return
        reactions = self._read(seen, tests)
        # Tests that a failure kept from running, as under `-x`, get another turn. A hang or a broken build is final.
        is_final = not any(each in RED for each in reactions.values())
        for suggestion, own in plan.items():
            for test in own:
                if reactions[test] != "unknown" or (is_final and len(plan) == 1):
                    self._note(test, suggestion, reactions[test])
                elif is_final:
                    self._go_alone.add(suggestion)

    def red_under_all(self, suggestions: Sequence[Suggestion], tests: Sequence[TracedTest]) -> list[TracedTest]:
        """List the tests that do not pass with all of these defects at once. No two of them may overlap."""
        seen = self._observe(suggestions, tests, for_credit=False)
        return [test for test, reaction in self._read(seen, tests).items() if reaction != "passed"] if seen else []

    def confirm(self) -> None:
        """Run the tests that were red once more with nothing applied. One that is not green loses its reactions."""
        self._asked, self._unconfirmed = [test for test in self._unconfirmed if test not in self.unstable], {}
        if self._asked:
            self._drop_red(self._trial.part_green_again(self._strategy(self._asked)))

    def _observe(
        self, defects: Sequence[Suggestion], tests: Sequence[TracedTest], for_credit: bool
    ) -> Observation | None:
        self._asked, self.worlds = tests, self.worlds + 1
        began, limit = time.monotonic(), _TIMES_THE_TRACE * self._usual_seconds(tests) + _MARGIN
        world = World(f"{defects[0].kind}-{defects[0].line}", self._changes(defects), most_seconds=limit)
        strategy = self._strategy(tests, world.changes)
        try:
            if not for_credit:
                seen = self._trial.explore(world, strategy)
            elif self._expects_red:
                seen = self._trial.changed(world, strategy)
            else:
                seen = self._trial.changed_if(self._has_catch, world, strategy)
        except NotGreen as error:
            seen = error.seen
            if not self._gives_up_ids(seen):
                self._drop_red(seen)
            return None
        if self._gives_up_ids(seen):
            return self._observe(defects, tests, for_credit)
        self._expects_red = self._has_catch(seen)
        self._last_seconds = self._last_seconds if seen.exit is None else time.monotonic() - began
        return seen

    def _usual_seconds(self, tests: Sequence[TracedTest]) -> float:
        """Estimate from the trace how long these tests take: their own time, and their files' share of the rest."""
        trace, every = self.suite.trace, self.suite.tests
        rest = max(trace.seen.seconds - sum(test.seconds for test in every), 0)
        share = len({test.wanted.file for test in tests}) / len({test.wanted.file for test in every})
        is_built = any(not file.suggester.notes_load for file in trace.files.values())  # Then most of it is the build.
        return sum(test.seconds for test in tests) + (rest if is_built else max(rest * share, min(rest, _START)))

    def _gives_up_ids(self, seen: Observation) -> bool:
        """Go over to choosing tests by their source, if some were not found by ids that change with each run."""
        is_lost = self._by_ids and seen.outcome in ("pass", "empty") and not self._is_green(seen) and not seen.escaped
        self._by_ids &= not is_lost
        return is_lost

    def _note(self, test: TracedTest, suggestion: Suggestion, reaction: Reaction) -> None:
        self.reactions[test][suggestion] = reaction
        if reaction in RED:
            self._unconfirmed[test] = None

    def _drop_red(self, seen: Observation) -> None:
        for test, reaction in self._read(seen, self._asked).items():
            if reaction != "passed":
                self.tests.remove(test)
                self.unstable.append(test)
                self.reactions.pop(test, None)

    def _fits_beside(self, suggestion: Suggestion, plan: Plan) -> bool:
        if any(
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
        asked = set(tests)
        in_order = [test for test in suite.tests if test in asked]
        if self._by_ids:
            files = tuple(dict.fromkeys(test.wanted.file for test in in_order))
            part = Part(files, tuple(case for test in in_order for case in test.cases), language=language)
        else:
            part = Part.of_source((test.wanted for test in in_order), language)
        return Strategy(part, warm_start.cheapest_spawn(self._trial.worker, suite.control, suite.runner, changes))

    def _is_green(self, seen: Observation) -> bool:
        return all(reaction == "passed" for reaction in self._read(seen, self._asked).values())

    def _has_catch(self, seen: Observation) -> bool:
        return "caught" in self._read(seen, self._asked).values()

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
        files = self.suite.trace.files
        source = [files[path].blob.data for path in problem.frames if path in files and files[path].defects]
        # An `assert` in the project's own code would fail any test.
        is_own_assertion = problem.outcome == "failure" and not any(re.search(rb"\bassert\b", data) for data in source)
        if is_own_assertion and problem.certain and seen.exit != 0:
            return "caught"
        kind = re.escape(problem.raises[0].encode()) if problem.raises else b"(?!)"
        return "raised" if any(re.search(rb"\b(raise|throw|assert)\b.*" + kind, data) for data in source) else "crashed"


def _may_meet(test: TracedTest, suggestion: Suggestion) -> bool:
    return (suggestion.file, suggestion.defect.mark) in test.hits
