"""Run one suite's added tests under suggestions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from twinhook.engine import suggestions, trials
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import Trace, trace
from twinhook.engine.warm_runners import WarmRunners
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.fixes.change import FixChange
from twinhook.fixes.chosen_tests import ChosenTests
from twinhook.fixes.tested_source import changed_source, related_source
from twinhook.languages.outline import Wanted
from twinhook.mutations.changes import Changes
from twinhook.tools.launch import Part
from twinhook.verdict.attribution import attribute, is_green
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
    def __init__(
        self, worker: Worker, warm: WarmRunners, change: FixChange, suite: ChosenTests, tests: Sequence[Added]
    ) -> None:
        """The worker's copy holds the new code. Each of the `tests` is told what is found."""
        self._worker = worker
        self._warm = warm
        self._spawn = partial(warm.spawner, worker, suite.control, suite.runner)
        self._change = change
        self._suite = suite
        self._pending = list(tests)
        self._by_ids = True
        self._is_clean = False
        """The last run was green, with no defect applied."""

    def try_all(self) -> None:
        self._warm.begin(self._worker, self._suite.control, self._suite.runner)  # It starts while the code is read.
        changed = changed_source(self._change, self._pending[0].facts.file)
        if not (changed and self._try_in(list(changed), changed)):
            self._try_in(related_source(self._change, self._test_files(), changed), changed)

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
        traced = trace(self._worker, self._suite.control, self._world("traced"), source, bodies, self._spawn())
        if self._by_ids and traced.seen.exit is not None and not traced.seen.passed and not traced.seen.problems:
            self._by_ids = False  # Their ids may be others in each run.
            return self._suggestions(source, changed)
        self._is_clean = traced.worked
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
        changes, was_clean = suggestion.changes, self._is_clean
        name = f"{suggestion.kind}-{suggestion.line}"
        seen = self._observe(name, changes)
        catchers = [test for test in self._pending if self._catches(test, seen)]
        if catchers and not was_clean:
            # An earlier defect may have left something behind, and that must not earn a catch.
            is_green_again = is_green(self._observe("restored"))
            again = self._observe(name, changes) if is_green_again else None
            catchers = [test for test in catchers if again and self._catches(test, again)]
        tried = TriedDefect(suggestion.file, suggestion.line, trials.shown_diff(changes))
        for test in list(self._pending):
            if test in catchers:
                test.note(caught_by=tried)
                self._pending.remove(test)
            elif self._passes(test, seen) and self._reaches(test, suggestion, traced):
                test.note(missed=(*test.facts.missed, tried))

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

    def _observe(self, name: str, changes: Changes = ()) -> Observation:
        seen = self._worker.observe(self._suite.control, replace(self._world(name), changes=changes), self._spawn())
        self._is_clean = not changes and is_green(seen)
        return seen

    def _world(self, name: str) -> World:
        language = self._suite.suite.language
        if self._by_ids:
            cases = tuple(case for test in self._pending for case in test.cases)
            part = Part(tuple(self._test_files()), cases, language=language)
        else:
            part = Part.of_source(dict.fromkeys(test.wanted for test in self._pending), language)
        return World(name, baseline=self._suite.first_run, part=part)
