"""Ask of a change: can each added test fail, was a test weakened, and is the changed code defended?

The three share their benches, so that a test is traced once and meets no defect twice.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from twinhook.change.candidates import changed_tests, never_run
from twinhook.change.candidates.tested_source import changed_source, related_source
from twinhook.change.candidates.touched_tests import changed_selections, touched_tests
from twinhook.change.change import Change
from twinhook.change.policy import Policy
from twinhook.change.runs import weakening
from twinhook.change.runs.added_tests import judge_added_tests
from twinhook.change.runs.bench import Bench
from twinhook.change.runs.benches import Benches
from twinhook.change.runs.defence import Defence, Effort
from twinhook.change.runs.gaps import find_gaps
from twinhook.change.runs.suites import NoRunner, Unsupported
from twinhook.engine.engine import Engine
from twinhook.languages import language_of
from twinhook.languages.outline import Wanted
from twinhook.verdict.defence import Consulted, Gap, WeakenedTest
from twinhook.verdict.new_code import NewCodeResult


class ThreeQuestions:
    """Each method answers one question. Ask them in their order."""

    def __init__(self, benches: Benches, policy: Policy, engine: Engine) -> None:
        self._benches = benches
        self._change = change = benches.change
        self._policy = policy
        self._engine = engine
        side = changed_tests.test_side(change)
        self._unrun = list(never_run.find(change, side))
        candidates = changed_tests.find(side)
        self._touched = (
            touched_tests(change, candidates, self._unrun) if any(side.olds.values()) or side.deleted else []
        )
        self._wanted = list(_without_moved(candidates, self._touched))
        self._changed = changed_source(change)

    def added_tests(self) -> NewCodeResult | None:
        """Gives None if the change adds no test."""
        added = [each for each in self._wanted if each.added or not self._is_read(each)]
        if not (self._unrun or _may_add_tests(self._change, self._wanted)):
            return None
        return judge_added_tests(self._benches, added, self._unrun, self._own, self._policy, self._engine)

    def weakened_tests(self) -> tuple[list[WeakenedTest], list[str], weakening.BaseCatches] | None:
        """Give those, and the ids of others that are hollow now. Gives None if the base's tests are left alone."""
        change, benches = self._change, self._benches
        still_run = None
        if changed_selections(change):
            files = benches.test_files(change.test_code)
            source = [*self._changed, *related_source(change, files, self._changed)]
            chosen = benches.add_files(files, source, as_configured=True)
            still_run = {str(case) for bench in chosen for test in bench.tests for case in test.cases}
        elif not self._touched:
            return None
        on_base = weakening.catches_on_base(change, self._touched, still_run, self._policy.worlds, self._engine)
        if on_base.unjudged and not on_base.caught:  # A base that cannot run does not excuse the branch.
            self._trace_own_tests()
            self._require_tests_that_run()
        if not on_base.suggestions:
            return [], weakening.hollowed_without_loss(change, on_base, []), on_base
        source = sorted({each.file for each in on_base.suggestions})
        if still_run is None and not all(_has_marks_in(bench, source) for bench in self._own):
            benches.all.clear()  # They have to be traced again, with marks in those files too.
            benches.add(self._wanted, [*self._changed, *source])
        defence = Defence(benches, [*self._changed, *source], weakening.hollowed(change, on_base.caught))
        found, left = weakening.weakened_tests(change, on_base, defence)
        self._require_tests_that_run()
        hollowed = weakening.hollowed_without_loss(change, on_base, found)
        return found, hollowed, replace(on_base, unjudged=on_base.unjudged + left)

    def gaps(self) -> tuple[list[Gap], int, Consulted]:
        """Give the gaps, the number of defects that there was no time for, and which tests had their say."""
        if not any(self._changed.values()):
            return [], 0, "all"
        policy, blocks = self._policy, self._change.registries.fixes.gaps == "block"
        # Gaps that only warn leave half of the time to the rules that can block.
        effort = Effort() if blocks else Effort(policy.worlds, policy.older_seconds, _half(policy.seconds))
        self._trace_own_tests()
        defence = Defence(self._benches, list(self._changed))
        gaps, untried = find_gaps(self._change, self._changed, defence, effort)
        self._require_tests_that_run()
        return gaps, untried, defence.consulted

    @cached_property
    def _own(self) -> list[Bench]:
        """The benches of the tests that the change adds or alters."""
        related = related_source(self._change, (each.file for each in self._wanted), self._changed)
        # A test that comes with source was written for that.
        by_themselves = [] if self._changed else [each for each in self._wanted if each.added]
        return self._benches.add(self._wanted, self._benches.with_executed(by_themselves, [*self._changed, *related]))

    def _trace_own_tests(self) -> None:
        """Do so with marks in the changed source alone, unless an earlier question has traced them."""
        if not self._benches.all:
            self._benches.add(self._wanted, list(self._changed))

    def _is_read(self, wanted: Wanted) -> bool:
        language = language_of(wanted.file)
        return language is not None and language.reads_tests

    def _require_tests_that_run(self) -> None:
        """Raise if there are tests, and none of them passed. Then all code would seem to be undefended."""
        benches = self._benches
        if any(bench.suite.tests for bench in benches.all):
            return
        for suite in (bench.suite for bench in benches.all if bench.suite.trace.seen.outcome not in ("pass", "empty")):
            seen = suite.run_without_marks()
            if seen.passed:
                raise Unsupported(f"They fail with twinhook's marks in the code.\n  Log: {suite.trace.seen.log}")
            raise NoRunner(f"None of them passes: {seen.detail or 'they fail by assertion'}\n  Log: {seen.log}")
        if benches.refusals:
            raise benches.refusals[0]


def _half(seconds: float) -> float:
    return seconds / 2 if seconds < math.inf else 0


def _has_marks_in(bench: Bench, source: Sequence[str]) -> bool:
    files, language = bench.suite.trace.files, language_of(bench.suite.suite.wanted[0].file)
    return all(path in files and files[path].defects for path in source if language_of(path) is language)


def _without_moved(candidates: Sequence[Wanted], touched: Sequence[Wanted]) -> Iterator[Wanted]:
    """Count a test as altered, and not as added, if one of its name has gone from another place."""
    gone = {each.names[-1] for each in touched if each.names and each.added and not each.rows}
    for each in candidates:
        has_moved = each.names[-1] in gone if each.names else bool(gone)
        yield replace(each, added=False) if has_moved else each


def _may_add_tests(change: Change, wanted: Sequence[Wanted]) -> bool:
    """Say whether the change may add a test. With no outline, only a run can show that, and only beside source."""
    named_source, languages = change.registries.fixes.source, set(map(language_of, change.source))
    own = [each for each in wanted if named_source or language_of(each.file) in languages]
    unread = [each for each in own if not (language := language_of(each.file)) or not language.reads_tests]
    only_data = named_source and change.changed_tests and not wanted
    is_shown = any(each.added and (each.names or each in own) for each in wanted)
    return is_shown or bool(change.source and (unread or only_data))
