"""Judge the tests that a change takes away or alters by the defects that they no longer stop."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from twinhook.change.accepted import acceptance
from twinhook.change.candidates import source_of_tests
from twinhook.change.candidates.tested_source import new_source_lines, related_source
from twinhook.change.change import Change
from twinhook.change.runs import aiming, earlier_code, leads
from twinhook.change.runs.bench import Bench
from twinhook.change.runs.benches import Benches
from twinhook.change.runs.defence import Defence, Effort
from twinhook.change.runs.interleaving import interleaved
from twinhook.change.runs.traced_tests import TracedTest, each_test_in
from twinhook.engine.engine import Engine
from twinhook.engine.suggestions import Suggestion, suggestions_in
from twinhook.engine.world import Strategy, World
from twinhook.languages.outline import Wanted
from twinhook.tools.launch import Part
from twinhook.verdict.defence import ChangedExpectation, WeakenedTest
from twinhook.verdict.fix import FixRun, outcome_of

_IF_ASSERTIONS_GO = 3
"""So many of its catches are looked for if a test loses an assertion. One is enough to show that it still works."""
_IF_HOLLOWED = 24
"""So many defects are tried on a test that pins no value any more. Other tests may cover all but one of them."""
_MOST_AT_TOP_LEVEL = 4
_FIRST_DEFECTS = 2
_LARGE_SUITE = 500
"""In cases of tests."""
_NEIGHBOURS = 10
"""On each side of a test. A whole file may take minutes."""
_EQUALS = re.compile(
    r" == |(?<!not)\.to(Be|(Strict)?Equal|HaveLength|HaveBeenCalled(With|Times))\(|\.assert_called\w*\("
)
_ONLY_NEAR = re.compile(r"approx|expect\.|\bANY\b| or |[<>]")
_LITERAL = re.compile(r""""[^"]*"|'[^']*'|\b\d+\b""")


@dataclass(frozen=True)
class BaseCatches:
    """What the base's form of some tests caught, in code that is still there."""

    caught: Mapping[TracedTest, Sequence[Suggestion]]
    """The defects are those of the tree after the change."""
    expectations: Sequence[ChangedExpectation]
    unjudged: int
    """How many of the tests were not tried to the end: for want of time or need, or as the base cannot run them."""

    @property
    def suggestions(self) -> list[Suggestion]:
        """Each test's first comes before any second."""
        return interleaved(self.caught.values())


def catches_on_base(
    change: Change, touched: Sequence[Wanted], still_run: set[str] | None, worlds: float, engine: Engine
) -> BaseCatches:
    """Try the `touched` tests on the base. With `still_run`, also all that the base's settings choose and it lacks."""
    base, moved = change.reversed, _Moved(change)
    caught: dict[TracedTest, list[Suggestion]] = {}
    expectations: list[ChangedExpectation] = []
    unjudged = 0
    with Benches(base, engine) as benches:
        files = [each.file for each in touched]
        files += [] if still_run is None else benches.test_files(base.test_code)
        looser = [each for each in touched if not _keeps_its_assertions(change, each)]
        source = benches.with_executed(looser, related_source(base, files))
        if still_run is None:
            benches.add(_with_neighbours(base, touched, looser), source)
        else:
            benches.add_files(sorted(set(files)), source, as_configured=True)
        names = {(each.file, each.names) for each in touched}
        for bench in benches.all:
            is_lost = (test for test in bench.tests if still_run is not None and not still_run.issuperset(test.cases))
            named = (
                test for test in bench.tests if {(test.wanted.file, each) for each in (test.wanted.names, ())} & names
            )
            tests = list(dict.fromkeys([*is_lost, *named]))
            with_their_code, changed = _on_new_code(change, bench, tests)
            expectations += changed
            depths = {test: _depth(change, test) for test in tests if test not in with_their_code}
            defects = _defects_to_try(base, bench, depths, moved)
            cut_short = aiming.find_catches(bench, defects, depths.__getitem__, worlds, _IF_HOLLOWED)
            caught |= {test: list(filter(None, map(moved.now, aiming.catches(bench, test)))) for test in depths}
            unjudged += sum(not caught[test] for test in cut_short)
        unjudged += len(touched) if benches.refusals or any(map(_cannot_run, benches.all)) else 0
    return BaseCatches(caught, expectations, unjudged)


def _defects_to_try(
    base: Change, bench: Bench, depths: Mapping[TracedTest, int], moved: "_Moved"
) -> dict[TracedTest, list[Suggestion]]:
    """Choose defects in code that is still there. A test that loses an assertion gets those that it alone may stop."""
    defects = aiming.aimed(bench, depths, lambda each: moved.now(each) is not None, changed={})
    tries = {test: max(depth, aiming.MOST_TRIES) for test, depth in depths.items()}
    looser = [test for test, depth in depths.items() if depth > 1]
    defects |= _rarest_first(bench, {test: defects[test] for test in looser}, tries)
    for test, undone in earlier_code.undone_for(base, bench, looser).items():
        defects[test][:0] = filter(moved.now, [*undone, *leads.top_level_defects(bench, test)[:_MOST_AT_TOP_LEVEL]])
        tries[test] += len(undone)
    return {test: list(dict.fromkeys(own))[: tries[test]] for test, own in defects.items()}


def _with_neighbours(base: Change, touched: Sequence[Wanted], looser: Sequence[Wanted]) -> list[Wanted]:
    """Add the tests near one that is `looser` now, since they show what it alone executes."""
    wanted, needs_them = list[Wanted](), {(each.file, each.names) for each in looser}
    for path in dict.fromkeys(each.file for each in touched if each.file in base.test_code):
        every, own = each_test_in(base, [path]), {each.names for each in touched if each.file == path}
        places = {number: each for number, each in enumerate(every) if each.names in own}
        reach = {number: _NEIGHBOURS if (path, each.names) in needs_them else 0 for number, each in places.items()}
        near = {number + step for number, most in reach.items() for step in range(-most, most + 1)}
        is_known = () not in own and len(places) == len(own)
        is_whole = not is_known or (any(reach.values()) and len(every) <= 2 * _NEIGHBOURS)
        wanted += [each for number, each in enumerate(every) if is_whole or (number in near and each.names)]
    return wanted


def hollowed(change: Change, tests: Iterable[TracedTest]) -> set[str]:
    """Give the ids of those tests of the base that are still there, but pin no value any more."""
    files = ((test, change.test_code.get(test.wanted.file)) for test in tests)
    now = ((test, file, file.tests_by_name.get(test.wanted.names)) for test, file in files if file)
    return {test.id for test, file, declared in now if not source_of_tests.pins_a_value(change, file, declared, set())}


def hollowed_without_loss(change: Change, on_base: BaseCatches, weakened: Sequence[WeakenedTest]) -> list[str]:
    """List the tests that pinned a value on the base and pin none now, although no lost defect was found for them."""
    base, named = change.reversed, {each.id for each in weakened}
    pinned = [test for test in on_base.caught if source_of_tests.pins_a_value(base, test.home, test.declared, set())]
    without_values = hollowed(change, pinned) - named
    places = ((test.id, test.wanted.file, _line_now(change, test)) for test in pinned if test.id in without_values)
    return [id for id, path, line in places if line and not acceptance(change, path, line)]


def weakened_tests(change: Change, on_base: BaseCatches, defence: Defence) -> tuple[list[WeakenedTest], int]:
    """Give the tests that have lost a catch, and the number of those that were left once the change was blocked.

    To show a loss may take a run of the whole suite. So the search widens by steps, and in a large suite one will do.
    """
    every, count = on_base.suggestions, _FIRST_DEFECTS
    while True:
        asked = every[:count]
        defence.search(asked, Effort())
        found = dict(_with_a_loss(change, on_base, defence, set(asked)))
        left = [test for test, own in on_base.caught.items() if test not in found and not set(own).issubset(asked)]
        is_blocked = not all(each.is_excused for each in found.values())
        cases = sum(len(test.cases) for bench in defence.benches.all for test in bench.tests)
        if count >= len(every) or (is_blocked and cases > _LARGE_SUITE):
            return list(found.values()), len(left)
        count *= 3


def _with_a_loss(
    change: Change, on_base: BaseCatches, defence: Defence, asked: set[Suggestion]
) -> Iterator[tuple[TracedTest, WeakenedTest]]:
    running = {case for bench in defence.benches.all for test in bench.suite.tests for case in test.cases}
    for test, caught in on_base.caught.items():
        if any(bench.suite.is_red(case) for bench in defence.benches.all for case in test.cases):
            continue  # A red test hides nothing: the project's own run of the tests will show it.
        let_through = (each for each in caught if each in asked and defence.is_left(each))
        if lost := min(let_through, key=_lines_in, default=None):
            path, line = test.wanted.file, _line_now(change, test)
            fate: Literal["deleted", "not-run", "altered"] = "deleted"
            if line:
                fate = "not-run" if running.isdisjoint(test.cases) else "altered"
            waiver = acceptance(change, path, line) if line else change.waiver_of(path)
            waiver = waiver or acceptance(change, lost.file, lost.line) or _by_registry(change, lost.file)
            is_own_bug, is_reverted = lost.kind == "undone", change.reverts(path)
            yield test, WeakenedTest(test.id, path, line or 1, fate, lost.shown, waiver, is_own_bug, is_reverted)


def _lines_in(suggestion: Suggestion) -> int:
    return suggestion.defect.last_line - suggestion.line


def _on_new_code(
    change: Change, bench: Bench, tests: Sequence[TracedTest]
) -> tuple[set[TracedTest], list[ChangedExpectation]]:
    """Run the base's tests on the new code. Gives those that went with their code, and the changed expectations."""
    base = change.reversed
    if not (tests and any(map(change.kinds.is_source, (each.path for each in base.put_back)))):
        return set(), []
    files = tuple(dict.fromkeys(test.wanted.file for test in tests))
    part = Part(files, tuple(case for test in tests for case in test.cases), language=bench.suite.suite.language)
    world = World("new-code", other_code=base.reverting(base.put_back), most_seconds=bench.time_limit(tests))
    run = FixRun("after", 1, bench.suite.trial.explore(world, Strategy(part)))
    gone, changed = set(), []
    for test in tests:
        red = [seen for case in test.cases if (seen := outcome_of(run, case)).outcome not in ("pass", "empty")]
        line = _line_now(change, test)
        if failed := [problem for seen in red for problem in seen.problems if problem.outcome == "failure"]:
            message = failed[0].message.strip().partition("\n")[0][:160]
            changed.append(ChangedExpectation(test.id, test.wanted.file, line or 1, message))
        elif red and not line and not _uses_only_what_is_left(change, bench, test):
            gone.add(test)
    return gone, changed


def _uses_only_what_is_left(change: Change, bench: Bench, test: TracedTest) -> bool:
    """Say whether each function that a test names is still there. Its file may fail to load for another's sake."""
    reached = (each for each in bench.suite.suggestions if each.defect.function and test.reaches(each))
    named = {
        (each.file, name)
        for each in reached
        if each.defect.function and (name := each.defect.function.name) in test.names
    }
    is_left = (path in change.entries and name.encode() in change.blob(path).data for path, name in named)
    return bool(named) and all(is_left)


def _cannot_run(bench: Bench) -> bool:
    return not bench.suite.tests and bench.suite.trace.seen.outcome not in ("pass", "empty")


def _rarest_first(
    bench: Bench, defects: Mapping[TracedTest, Sequence[Suggestion]], tries: Mapping[TracedTest, int]
) -> dict[TracedTest, list[Suggestion]]:
    """Start with the defects that few other tests come to, since those are the ones that a test alone may stop."""

    @functools.cache
    def commonness(suggestion: Suggestion) -> tuple[int, int]:
        reaching = [test for test in bench.tests if test.reaches(suggestion)]
        return sum(test not in defects for test in reaching), len(reaching)

    rarest = {test: sorted(own, key=commonness)[: tries[test] - 2] for test, own in defects.items()}
    return {test: list(dict.fromkeys([*rarest[test], *own])) for test, own in defects.items()}


def _depth(change: Change, test: TracedTest) -> int:
    if _keeps_its_assertions(change, test.wanted):
        return 1
    asserted = bool(_assertions(change.reversed, test.wanted))
    is_hollowed = asserted and _line_now(change, test) is not None and test.id in hollowed(change, [test])
    return _IF_HOLLOWED if is_hollowed else _IF_ASSERTIONS_GO


def _keeps_its_assertions(change: Change, test: Wanted) -> bool:
    before, now = (Counter(map(_without_expected, _assertions(side, test))) for side in (change.reversed, change))
    return bool(before) and before <= now


def _assertions(side: Change, test: Wanted) -> list[str]:
    """Give none for a test that is inherited, or gone."""
    file = side.test_code.get(test.file)
    return file.assertions_of(file.tests_by_name.get(test.names)) if file else []


def _without_expected(assertion: str) -> str:
    """A test of equality is as strict with one expected text or number as with another."""
    found = _EQUALS.search(assertion)
    if not found or _ONLY_NEAR.search(assertion):
        return assertion
    return assertion[: found.end()] + _LITERAL.sub("0", assertion[found.end() :])


def _line_now(change: Change, test: TracedTest) -> int | None:
    """Give the line at which a test of the base starts after the change, if it is still there."""
    file = change.test_code.get(test.wanted.file)
    body = file.body_of(file.tests_by_name.get(test.wanted.names)) if file else None
    return body.parent.start_point.row + 1 if body and body.parent else None


def _by_registry(change: Change, path: str) -> str | None:
    """Give the reason of a mutation of this file that the change marks `accepted`."""
    known = {(each.id, each.accepted) for control in change.registries.base_controls for each in control.mutations}
    for mutation in (each for control in change.registries.controls for each in control.mutations):
        is_there = any(edit.file == path or edit.file.endswith((".patch", ".diff")) for edit in mutation.edits)
        if mutation.accepted and is_there and (mutation.id, mutation.accepted) not in known:
            return mutation.accepted.why
    return None


class _Moved:
    """Finds a defect of the base in the tree after the change: in the same words, in a function of the same name."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._renamed = {each.old.path: each.path for each in change.differences if each.old}
        self._keys_on_base: dict[str, dict[Suggestion, object]] = {}
        self.now = functools.cache(self._now)  # To carry a put-back bug over takes a parse of its file.

    def _now(self, suggestion: Suggestion) -> Suggestion | None:
        path = suggestion.file
        if path not in self._renamed:
            return suggestion
        if suggestion.kind == "undone":
            return self._undone_now(suggestion, self._renamed[path])
        if path not in self._keys_on_base:
            self._keys_on_base[path] = _keys(suggestions_in(path, suggestion.original))
        alike = self._by_key.get(self._keys_on_base[path].get(suggestion), [])
        in_own_file = [each for each in alike if each.file == self._renamed[path]]
        # In another file it has to be the only one, and new there. Many classes have a method with the same line.
        elsewhere = [each for each in alike if len(alike) == 1 and each.line in self._new_lines.get(each.file, ())]
        return next(iter(in_own_file or elsewhere), None)

    def _undone_now(self, suggestion: Suggestion, path: str) -> Suggestion | None:
        if path not in self._change.entries:
            return None
        then = suggestion.original.data
        return earlier_code.carried(path, then, suggestion.defect.applied(then), self._change.blob(path))

    @functools.cached_property
    def _new_lines(self) -> dict[str, set[int]]:
        return new_source_lines(self._change)

    @functools.cached_property
    def _by_key(self) -> dict[object, list[Suggestion]]:
        change, found = self._change, defaultdict[object, list[Suggestion]](list)
        for path in sorted(change.paths & change.entries.keys()):
            own = suggestions_in(path, change.blob(path)) if change.kinds.is_source(path) else ()
            for each, key in _keys(own).items():
                found[key].append(each)
        return found


def _keys(suggestions: Iterable[Suggestion]) -> dict[Suggestion, object]:
    """Give each defect of a file a key that survives changes elsewhere in it."""
    seen: Counter[object] = Counter()
    keys: dict[Suggestion, object] = {}
    for each in suggestions:
        defect, data = each.defect, each.original.data
        line = (
            data[data.rfind(b"\n", 0, defect.start) + 1 : defect.end]
            + data[defect.end : defect.end + 200].partition(b"\n")[0]
        )
        key = (defect.definition, defect.function and defect.function.name, defect.new, b"".join(line.split()))
        seen[key] += 1
        keys[each] = (key, seen[key])
    return keys
