"""Find defects that a test catches, by trying first those that are nearest to what it observes.

A test observes what the project gave it last. An outer function returns after those that it calls, so the order of a
test's hits, read backwards, leads from its assertions into the code.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from twinhook.change.runs.bench import BY_EXCEPTION, Bench
from twinhook.change.runs.interleaving import interleaved
from twinhook.change.runs.traced_tests import TracedTest
from twinhook.engine.suggestions import ChangedLines, Suggestion
from twinhook.languages.defect import Mark

MOST_TRIES = 8
"""For one test."""
RESULTS = ("result", "return")


def aimed(
    bench: Bench, tests: Iterable[TracedTest], may_use: Callable[[Suggestion], bool], changed: ChangedLines
) -> dict[TracedTest, list[Suggestion]]:
    """List for each test all defects that it reaches, the one that it is likeliest to catch first.

    A test that comes with `changed` lines was written for them.
    """
    by_mark: defaultdict[tuple[str, Mark | None], list[Suggestion]] = defaultdict(list)
    for each in filter(may_use, bench.suite.suggestions):
        by_mark[each.file, each.defect.mark].append(each)
    at_loading = [each for (_, mark), found in by_mark.items() if mark is None for each in found]
    return {test: list(_aimed_at(test, by_mark, at_loading, changed)) for test in tests}


def with_results_for_tests(bench: Bench, test: TracedTest, defects: Sequence[Suggestion]) -> list[Suggestion]:
    """Put after the first defects, which have been tried, the results that crashed before the test could assert."""
    files, reactions = bench.suite.trace.files, bench.reactions[test]
    crashed = (each for each in defects if reactions.get(each) in BY_EXCEPTION)
    forms = ((each, files[each.file].suggester.for_tests(each.defect)) for each in crashed)
    given = filter(test.reaches, (replace(each, defect=form) for each, form in forms if form))
    return [*defects[:MOST_TRIES], *given, *defects[MOST_TRIES:]]


def find_catches(
    bench: Bench,
    defects: Mapping[TracedTest, Sequence[Suggestion]],
    enough: Callable[[TracedTest], int],
    most_worlds: float,
    most_tries: int = MOST_TRIES,
) -> list[TracedTest]:
    """Try each test under its first `defects`, until it has caught `enough`. Gives the tests that were cut short."""
    last_world = bench.worlds + most_worlds
    while True:
        open_tests = [test for test in bench.tests if test in defects and len(catches(bench, test)) < enough(test)]
        untried = {
            test: [each for each in defects[test][:most_tries] if each not in bench.reactions[test]]
            for test in open_tests
        }
        waiting = [test for test in open_tests if untried[test]]
        if not waiting or bench.worlds >= last_world or not bench.has_time():
            bench.confirm()
            return waiting
        waiting.sort(key=lambda test: len(bench.reactions[test]))
        wishes = [(untried[test][0], [test]) for test in waiting]
        # Any other test that comes to one of those defects costs little more, and may be proven by it.
        riders = [(each, [test for test in waiting if test.reaches(each)]) for each in dict(wishes)]
        bench.run(bench.packed([*wishes, *riders]), credited=("caught",))


def catches(bench: Bench, test: TracedTest) -> list[Suggestion]:
    return [each for each, reaction in bench.reactions[test].items() if reaction == "caught"]


def _aimed_at(
    test: TracedTest,
    by_mark: Mapping[tuple[str, Mark | None], Sequence[Suggestion]],
    at_loading: Sequence[Suggestion],
    changed: ChangedLines,
) -> Iterator[Suggestion]:
    """List the defects that a test reaches: results and other code in turns, the latest first."""
    reached = [each for place in reversed(test.hits) for each in by_mark.get(place, ()) if each.is_hit(test.hits)]
    results = [each for each in reached if each.kind in RESULTS]
    # The typed forms of a result are milder than its `result`, so they wait with the rest.
    results = _first_of_each_line(sorted(results, key=lambda each: each.kind != "result"), order=reached)
    results.sort(key=lambda each: not _is_called_by(test, each))
    results[1:] = sorted(results[1:], key=lambda each: not each.is_on(changed))
    chosen = set(results)
    others = [each for each in reached if each not in chosen]
    others = [*_first_of_each_line(others, order=others), *others]
    # A test is mostly written for one branch of the function that it calls last.
    last = [each.defect.function for each in results[:1]]
    branches = {each for each in others if each.defect.is_forced_condition and each.defect.function in last}
    others.sort(key=lambda each: (each.defect.may_hang, not each.is_on(changed), each not in branches))
    named = [each for each in at_loading if each.defect.definition in test.names and each.defect.needs_no_type]
    yield from interleaved([results, _spread(named), others])


def _is_called_by(test: TracedTest, suggestion: Suggestion) -> bool:
    function, mark = suggestion.defect.function, suggestion.defect.mark
    is_seen = mark is not None and (suggestion.file, mark.when_given) in test.hits
    return is_seen or (function is not None and function.name in test.names)


def _first_of_each_line(suggestions: Sequence[Suggestion], order: Sequence[Suggestion]) -> list[Suggestion]:
    first = set({(each.file, each.line): each for each in reversed(suggestions)}.values())
    return [each for each in order if each in first]


def _spread(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Give each definition a turn before any gets a second."""
    groups: defaultdict[str, list[Suggestion]] = defaultdict(list)
    for each in suggestions:
        groups[each.defect.definition].append(each)
    return interleaved(groups.values())
