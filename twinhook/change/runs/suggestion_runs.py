"""Run one suite's added tests under suggestions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from twinhook.change.candidates.tested_source import changed_source, related_source
from twinhook.change.change import Change
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.engine import planning, suggestions, warm_start
from twinhook.engine.place import Place
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import Trace, trace
from twinhook.engine.trial import NotGreen, Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import Strategy, World
from twinhook.languages.outline import Wanted
from twinhook.mutations.changes import Changes
from twinhook.tools.launch import Part
from twinhook.verdict.attribution import attribute
from twinhook.verdict.facts import Observation
from twinhook.verdict.new_code import AddedFacts, TriedDefect
from twinhook.verdict.test_id import TestId

MOST_SUGGESTIONS = 8


@dataclass(eq=False)
class Added:
    """An added test, and what is known of it so far."""

    facts: AddedFacts
    cases: tuple[TestId, ...]
    wanted: Wanted
    body: tuple[int, int] | None

    def note(self, **facts: Any) -> None:
        self.facts = replace(self.facts, **facts)


class SuggestionRuns:
    """Tries suggestions until each test has caught one, or enough have been tried."""

    def __init__(self, worker: Worker[Place], change: Change, suite: ChosenTests, tests: Sequence[Added]) -> None:
        """The worker's copy holds the new code. Each of the `tests` is told what is found."""
        self._trial = Trial(worker, suite.control, suite.trial.baseline)
        self._change = change
        self._suite = suite
        self._tests = tests
        self._pending = list(tests)
        self._by_ids = True

    def try_all(self) -> None:
        warm_start.warm_up(self._trial.worker, self._suite.control, self._suite.runner)  # While the code is read.
        changed = changed_source(self._change, self._pending[0].facts.file)
        if not (changed and self._try_in(list(changed), changed)):
            self._try_in(related_source(self._change, self._test_files(), changed), changed)
        if catchers := [test for test in self._tests if test.facts.caught_by]:
            again = self._trial.green_again(self._strategy(self._tests))
            for test in catchers:
                if not all(self._passes(test, seen) for seen in again):
                    test.note(caught_by=None, is_green=False)

    def _try_in(self, source: Sequence[str], changed: suggestions.ChangedLines) -> bool:
        """Try the first suggestions in these files. Gives False if the tests execute none."""
        if not source:
            return False
        traced, waiting = self._suggestions(source, changed)
        useful = (each for each in waiting if self._may_be_noticed(each, traced))
        for suggestion in islice(useful, MOST_SUGGESTIONS):
            self._try(suggestion, traced)
        return bool(waiting)

    def _test_files(self) -> list[str]:
        return list(dict.fromkeys(test.facts.file for test in self._pending))

    def _suggestions(self, source: Sequence[str], changed: suggestions.ChangedLines) -> tuple[Trace, list[Suggestion]]:
        outlines = ((path, self._change.test_code[path].outline) for path in self._test_files())
        # Older tests are marked too, or what they execute would be taken for an added test's.
        bodies = [(path, test.body) for path, found in outlines if found for test in found.tests if test.body]
        traced = trace(self._trial, source, bodies, self._strategy(self._pending))
        if self._by_ids and traced.seen.exit is not None and not traced.seen.passed and not traced.seen.problems:
            self._by_ids = False  # Their ids may be others in each run.
            return self._suggestions(source, changed)
        names = {name for test in self._pending for name in self._names_in(test)}
        return traced, suggestions.in_order(traced, changed, names)

    def _names_in(self, test: Added) -> set[str]:
        outline = self._change.test_code[test.facts.file].outline
        own = (each for each in (outline.tests if outline else ()) if each.names == test.wanted.names)
        return {word for each in own for use in each.code.uses for word in use.split(".") if word}

    def _reaches(self, test: Added, suggestion: Suggestion, traced: Trace) -> bool:
        hits = traced.by_test.get((test.facts.file, test.body)) if test.body else None
        if hits is None:
            return False
        return suggestion.is_hit(hits) or suggestions.is_named(suggestion, traced, self._names_in(test))

    def _may_be_noticed(self, suggestion: Suggestion, traced: Trace) -> bool:
        """Pass over what only tests reach that need no more proof. What no test reaches may be in their set-up."""
        if any(self._reaches(test, suggestion, traced) for test in self._pending):
            return True
        return bool(self._pending) and not any(map(suggestion.is_hit, traced.by_test.values()))

    def _try(self, suggestion: Suggestion, traced: Trace) -> None:
        changes = suggestion.changes
        world = World(f"{suggestion.kind}-{suggestion.line}", changes)
        try:
            seen = self._trial.changed_if(self._has_catch, world, self._strategy(self._pending, changes))
        except NotGreen:
            return
        tried = TriedDefect(suggestion.file, suggestion.line, planning.shown_diff(changes))
        for test in list(self._pending):
            if self._catches(test, seen):
                test.note(caught_by=tried)
                self._pending.remove(test)
            elif self._passes(test, seen) and self._reaches(test, suggestion, traced):
                test.note(missed=(*test.facts.missed, tried))

    def _has_catch(self, seen: Observation) -> bool:
        return any(self._catches(test, seen) for test in self._pending)

    def _catches(self, test: Added, seen: Observation) -> bool:
        by = attribute(seen, Observation("pass", 0), None).by
        return any(self._is_own(test, problem.id) for problem in seen.problems if problem.id in by)

    def _passes(self, test: Added, seen: Observation) -> bool:
        passed = sum(self._is_own(test, each.id) for each in seen.passed)
        is_red = any(self._is_own(test, problem.id) for problem in seen.problems)
        return passed >= len(test.cases) and not is_red and not seen.escaped

    def _is_own(self, test: Added, id: TestId) -> bool:
        if any(id == case or case.has_case(id) for case in test.cases):
            return True
        return not self._by_ids and not test.wanted.rows and self._suite.runner.is_wanted(id, test.wanted)

    def _strategy(self, tests: Sequence[Added], changes: Changes = ()) -> Strategy:
        suite = self._suite
        if self._by_ids:
            files = tuple(dict.fromkeys(test.facts.file for test in tests))
            part = Part(files, tuple(case for test in tests for case in test.cases), language=suite.suite.language)
        else:
            part = Part.of_source(dict.fromkeys(test.wanted for test in tests), suite.suite.language)
        return Strategy(part, warm_start.cheapest_spawn(self._trial.worker, suite.control, suite.runner, changes))
