"""Find which of some defects no test notices. The change's own tests go first, and older ones get what is left."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from twinhook.change.runs.bench import RED, Bench
from twinhook.change.runs.benches import Benches
from twinhook.change.runs.older_tests import OlderTests
from twinhook.change.runs.traced_tests import TracedTest
from twinhook.engine.suggestions import Suggestion
from twinhook.verdict.defence import Consulted

_FIRST_TESTS = 6
"""So many of the tests that reach a defect meet it alone. All others meet the survivors together."""


@dataclass(frozen=True)
class Effort:
    """How far a search may go."""

    worlds: float = math.inf
    """For each bench. With no limit the answer is exact, and can be a ground to block a change."""
    older_seconds: float | None = None
    """Run only as many older tests as the map knows to fit in this time. With None, run all that can matter."""
    seconds_to_keep: float = 0
    """Stop when no more than this is left of the time limit."""

    @property
    def is_exact(self) -> bool:
        return self.worlds == math.inf


class Defence:
    """Keeps track of what the benches on the new code have shown of each defect."""

    def __init__(self, benches: Benches, source: Sequence[str], hollowed: Container[str] = ()) -> None:
        """Every defect that will be asked about lies in the `source`. A crash of a `hollowed` test is only luck."""
        self._hollowed = hollowed
        self.benches = benches
        self.consulted: Consulted = "all"
        self._source = source
        self._cleared: dict[Bench, set[Suggestion]] = {}
        """The defects that each bench is done with."""
        self._passed_all: set[Suggestion] = set()
        """The survivors that the older tests have met too."""

    def search(self, suggestions: Sequence[Suggestion], effort: Effort, only_places: Sequence[Suggestion] = ()) -> None:
        """Try defects under all tests that may notice them. Of `only_places`, just learn whether a test gets there."""
        for bench in list(self.benches.all):
            self._search_on(bench, suggestions, effort)
        if effort.older_seconds is None:  # Otherwise there is time for only one try.
            self._search_older(self._last_benches, suggestions, (), effort)
            self._search_older(self._near_benches, suggestions, only_places, effort)
        left = list(filter(self.is_left, suggestions))
        while True:
            waiting = self._waiting(left, effort)
            asked = [each for each in left if each not in waiting]
            self._search_older(self._other_benches, asked, only_places, effort)
            self._passed_all.update(filter(self.survived, asked))
            shown = {(each.file, each.line) for each in asked if self.survived(each)}
            left, only_places = [each for each in left if each in waiting and (each.file, each.line) not in shown], ()
            if not left:
                return
            for bench in list(self.benches.all):
                self._search_on(bench, left, effort)

    def remember(self, suggestions: Sequence[Suggestion]) -> None:
        """Keep for the next search what became of these defects, if all tests had their say."""
        if self.consulted != "all":
            return
        benches, survivors = self.benches, list(filter(self.survived, self._passed_all))
        tests = {each: self._witness(each) or self.nearest_test(each) for each in suggestions}
        decisive = {each: test.wanted for each, test in tests.items() if test and not self.is_unreached(each)}
        asked = filter(benches.map.holds, benches.test_files(self._source) if survivors else ())
        benches.last_search.note(survivors, asked, decisive)

    def _waiting(self, defects: Sequence[Suggestion], effort: Effort) -> set[Suggestion]:
        """One gap is shown for a line, so the other survivors on it wait until that one is noticed."""
        survivors = list(filter(self.survived, defects))
        return set() if effort.is_exact else set(survivors).difference(one_a_line(survivors))

    def _search_older(
        self,
        add_benches: Callable[[Sequence[Suggestion], Effort], list[Bench]],
        defects: Sequence[Suggestion],
        only_places: Sequence[Suggestion],
        effort: Effort,
    ) -> None:
        left = list(filter(self.is_left, defects))
        sought = [each for each in (*left, *filter(self.is_unreached, only_places)) if each.defect.can_be_met]
        for bench in add_benches(sought, effort) if sought else ():
            self._search_on(bench, left, effort)

    def is_left(self, suggestion: Suggestion) -> bool:
        """Say whether the tests that have been searched let a defect through."""
        return self.survived(suggestion) or self.is_unreached(suggestion)

    def is_noticed(self, suggestion: Suggestion) -> bool:
        return self._witness(suggestion) is not None

    def survived(self, suggestion: Suggestion) -> bool:
        """Say whether tests came to a defect, and every one that was run under it passed."""
        benches = [each for each in self._holding(suggestion) if _meets(each, suggestion)]
        is_done = all(suggestion in self._cleared.get(each, ()) for each in benches)
        return bool(benches) and is_done and self._is_open(suggestion)

    def is_unreached(self, suggestion: Suggestion) -> bool:
        """Say whether no test executes a defect's code, or none with a value for which a forced condition differs."""
        benches, defect = self._holding(suggestion), suggestion.defect
        if any(_meets(each, suggestion) for each in benches):
            return False
        place = suggestion.file, defect.mark
        traces = (each.suite.trace for each in benches)
        is_executed = any(place in each.hits or place in each.at_loading for each in traces)
        return defect.is_forced_condition or not is_executed

    def is_untried(self, suggestion: Suggestion) -> bool:
        """Say whether the search ended before it came to this defect."""
        is_open = self._is_open(suggestion) and not self.survived(suggestion)
        return is_open and any(_meets(each, suggestion) for each in self._holding(suggestion))

    def nearest_test(self, suggestion: Suggestion) -> TracedTest | None:
        """Find the test that is easiest to extend: one that reaches the defect, or else comes close to it."""
        tests = [test for bench in self._holding(suggestion) for test in bench.tests]
        close = [test for test in tests if suggestion.file in test.files or test.reaches(suggestion)]
        return min(close, key=lambda test: (not test.reaches(suggestion), _distance(test, suggestion)), default=None)

    def _witness(self, suggestion: Suggestion) -> TracedTest | None:
        """Find the quickest of the tests that have noticed a defect."""
        reactions = ((test, own.get(suggestion)) for bench in self.benches.all for test, own in bench.reactions.items())
        red = (test for test, each in reactions if each == "caught" or (each in RED and test.id not in self._hollowed))
        return min(red, key=lambda test: test.seconds, default=None)

    def _search_on(self, bench: Bench, suggestions: Sequence[Suggestion], effort: Effort) -> None:
        cleared, last_world = self._cleared.setdefault(bench, set()), bench.worlds + effort.worlds
        own = [
            each for each in suggestions if bench in self._holding(each) and _meets(bench, each) and each not in cleared
        ]

        def try_on(audience: dict[Suggestion, list[TracedTest]]) -> list[Suggestion]:
            """Give the defects that all of their tests have passed under."""
            while bench.worlds < last_world and bench.has_time(effort.seconds_to_keep):
                wishes = [(each, _stable(bench, tests)) for each, tests in audience.items() if self._is_open(each)]
                if not (plan := bench.packed(wishes)):
                    break
                bench.run(plan)
            met = (
                each
                for each, tests in audience.items()
                if all(each in bench.reactions[t] for t in _stable(bench, tests))
            )
            return list(filter(self._is_open, met))

        survivors = try_on({each: _first_tests(bench, each) for each in own})
        if effort.is_exact:  # Where a test meets several defects at once, one may hide another.
            survivors = try_on({each: [test for test in bench.tests if test.reaches(each)] for each in survivors})
        last_world += len(survivors)  # The worlds that have been spent on them must not go to waste.
        for group in _in_groups(survivors):
            rest = list(dict.fromkeys(test for each in group for test in _may_notice(bench, each, effort.is_exact)))
            if rest and not bench.has_time(effort.seconds_to_keep):
                break
            red = bench.red_under_all(group, rest) if rest else []
            cleared.update(
                try_on({each: sorted(red, key=lambda t: not t.reaches(each))[: 4 * _FIRST_TESTS] for each in group})
            )
        bench.confirm()

    def _last_benches(self, defects: Sequence[Suggestion], effort: Effort) -> list[Bench]:
        """Trace the single tests that decided on these defects in the last search, and those that were skipped then."""
        traced = {(test.wanted.file, test.wanted.names) for bench in self.benches.all for test in bench.tests}
        tests = [*self.benches.last_search.tests_of(defects), *self._older_tests(defects, effort).skipped()]
        return self.benches.add([each for each in tests if (each.file, each.names) not in traced], self._source)

    def _near_benches(self, defects: Sequence[Suggestion], effort: Effort) -> list[Bench]:
        lonely = [each for each in defects if not (effort.is_exact or self.nearest_test(each))]
        waiting = self._waiting(defects, effort)
        older = self._older_tests([each for each in defects if each not in waiting], effort)
        return self.benches.add_files(older.near(lonely), self._source)

    def _older_tests(self, defects: Sequence[Suggestion], effort: Effort) -> OlderTests:
        return OlderTests(self.benches, defects, set(filter(self.survived, defects)), effort.is_exact)

    def _other_benches(self, defects: Sequence[Suggestion], effort: Effort) -> list[Bench]:
        benches, seconds = self.benches, effort.older_seconds
        older = self._older_tests(defects, effort)
        chosen = older.needed if seconds is None else benches.map.likeliest(older.needed, defects, seconds)
        if len(chosen) < len(older.needed):
            self.consulted = "some" if chosen or benches.whole_files else "own"
        files, tests = older.to_trace(chosen, _in_groups(list(filter(self.survived, defects))))
        added = benches.add_older(files, tests, self._source)
        self.consulted = "some" if benches.refusals and self.consulted == "all" else self.consulted
        return added

    def _is_open(self, suggestion: Suggestion) -> bool:
        return not self.is_noticed(suggestion) and not self._is_void(suggestion)

    def _is_void(self, suggestion: Suggestion) -> bool:
        """Say whether a defect shows nothing: it does not compile, it hangs, or a test that reaches it is unstable."""
        benches = self._holding(suggestion)
        is_unknown = any(own.get(suggestion) == "unknown" for bench in benches for own in bench.reactions.values())
        return is_unknown or any(test.reaches(suggestion) for bench in benches for test in bench.unstable)

    def _holding(self, suggestion: Suggestion) -> list[Bench]:
        traced = ((each, each.suite.trace.files.get(suggestion.file)) for each in self.benches.all)
        return [bench for bench, file in traced if file and file.defects and bench.suite.tests]


def one_a_line(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    return list({(each.file, each.line): each for each in reversed(suggestions)}.values())[::-1]


def _meets(bench: Bench, suggestion: Suggestion) -> bool:
    """Say whether a defect would make a difference anywhere in a bench's run, also in a set-up or at loading."""
    trace, defect = bench.suite.trace, suggestion.defect
    if defect.mark:
        return suggestion.is_hit(trace.hits) or suggestion.is_hit(trace.at_loading)
    return defect.needs_no_type and suggestion.file not in trace.unloaded


def _stable(bench: Bench, tests: Sequence[TracedTest]) -> list[TracedTest]:
    return [test for test in tests if test not in bench.unstable]


def _first_tests(bench: Bench, suggestion: Suggestion) -> list[TracedTest]:
    reaching = [test for test in bench.tests if test.reaches(suggestion)]
    return sorted(reaching, key=lambda test: _distance(test, suggestion))[:_FIRST_TESTS]


def _distance(test: TracedTest, suggestion: Suggestion) -> tuple[bool, bool, int]:
    """Sort first the tests that name the code, then those that the change brings, then those that execute little."""
    defect = suggestion.defect
    is_named = defect.definition in test.names or bool(defect.function and defect.function.name in test.names)
    return not is_named, not test.wanted.added, len(test.hits)


def _may_notice(bench: Bench, suggestion: Suggestion, is_exact: bool) -> list[TracedTest]:
    """List the tests that have not met a defect yet, and that may notice it although the trace does not say so.

    A shared fixture runs for only one test of a file. A guard keeps the very test that needs it out of its function.
    """
    files = {test.wanted.file for test in bench.suite.tests if test.reaches(suggestion)}
    is_anywhere = not files or suggestion.kind == "guard" or (is_exact and suggestion.defect.mark is None)
    nearby = (test for test in bench.tests if is_anywhere or test.wanted.file in files)
    return [test for test in nearby if suggestion not in bench.reactions[test]]


def _in_groups(suggestions: Sequence[Suggestion]) -> list[list[Suggestion]]:
    """Divide defects into those that can be tried together. One in a function may hide the use of a constant."""
    groups: list[list[Suggestion]] = []
    for each in suggestions:
        alike = (group for group in groups if (group[0].defect.mark is None) == (each.defect.mark is None))
        apart = [group for group in alike if not any(map(each.overlaps, group))]
        if apart:
            apart[0].append(each)
        else:
            groups.append([each])
    return groups
