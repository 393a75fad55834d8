"""Gather the facts on which a test is judged: how it met its defects, and what its source says."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from twinhook import tools
from twinhook.change.accepted import acceptance
from twinhook.change.candidates import source_of_tests
from twinhook.change.candidates.never_run import UnrunTest
from twinhook.change.project import Project
from twinhook.change.runs import aiming
from twinhook.change.runs.bench import Bench, Reaction
from twinhook.change.runs.traced_tests import TracedTest, declaration
from twinhook.engine.suggestions import ChangedLines, Suggestion
from twinhook.languages.defect import GIVEN
from twinhook.languages.outline import Wanted
from twinhook.verdict.fix import TestOutcome
from twinhook.verdict.new_code import FactsOfTest, Obstacle, judge_test

_UNDECIDED = ("exact", "no-defect", "types")
"""Further defects would only repeat what a hollow test has shown, but may still decide one of these."""
_WHAT_IT_GIVES = (*aiming.RESULTS, "dropped", "guard", "lock", "await")
"""The kinds of defect that make a result, an exception or an effect wrong."""
_NEEDS_NO_PROJECT = (source_of_tests.only_asks_for_names, source_of_tests.calls_its_own_mock)
"""A test that executes nothing may still read a constant or a file, unless its source shows one of these."""


def find(
    bench: Bench, tests: Sequence[TracedTest], most_tries: int, changed: ChangedLines
) -> dict[TracedTest, FactsOfTest]:
    """Try tests under the defects that they reach. One that the first few leave undecided gets up to `most_tries`."""
    aimed = aiming.aimed(bench, tests, lambda _: True, changed)
    found = _tried(bench, aimed, aiming.MOST_TRIES)
    open_tests = (test for test in tests if _is_undecided(test, found[test]))
    further = {test: aiming.with_results_for_tests(bench, test, aimed[test]) for test in open_tests}
    return found | _tried(bench, further, most_tries)


def _is_undecided(test: TracedTest, facts: FactsOfTest) -> bool:
    """A wrong result keeps its type, so a test of the type may need one of the few defects that change it."""
    reason = judge_test(facts).reason
    return reason in _UNDECIDED or (reason == "missed" and source_of_tests.asks_for_a_type(test.home, test.declared))


def _tried(
    bench: Bench, aimed: Mapping[TracedTest, Sequence[Suggestion]], most_tries: int
) -> dict[TracedTest, FactsOfTest]:
    cut_short = aiming.find_catches(bench, aimed, lambda _: 1, math.inf, most_tries)
    found = {test: _under_suggestions(bench, test, defects, test in cut_short) for test, defects in aimed.items()}
    return {test: with_source(bench.suite.project, test.wanted, facts) for test, facts in found.items()}


def _under_suggestions(bench: Bench, test: TracedTest, aimed: Sequence[Suggestion], is_cut_short: bool) -> FactsOfTest:
    facts = FactsOfTest(str(test.id), test.wanted.file)
    if test in bench.unstable:
        return replace(facts, obstacle="unstable")
    if caught := aiming.catches(bench, test):
        return replace(facts, caught_by=caught[0].shown)
    reactions, file = bench.reactions[test], test.home
    missed = [each for each in aimed if reactions.get(each) == "passed" and test.was_entered]
    missed.sort(key=lambda each: each.defect.mark is None)  # A test need not have used a constant at all.
    objects = bool(aimed) and aimed[0].kind in aiming.RESULTS and _is_a_check(reactions.get(aimed[0]), test)
    results = [each for each in aimed if each.kind in aiming.RESULTS and each.is_hit(test.hits)]
    own_results = [each for each in results if each.defect.function and each.defect.function.name in test.names]
    values = {value for each in own_results if each.defect.mark for value in test.hits[each.file, each.defect.mark]}
    values.discard(GIVEN)
    asserts_nothing = not file.assertions_of(test.declared)
    return replace(
        facts,
        obstacle="time" if is_cut_short else None,
        missed=tuple(each.shown for each in missed),
        missed_its_result=not objects and (len(missed) > 1 or any(each.kind in _WHAT_IT_GIVES for each in missed)),
        pins_a_value=source_of_tests.pins_a_value(bench.suite.project, file, test.declared, values),
        only_must_not_raise=asserts_nothing and not _ends_with_a_result(test, aimed) and "raised" in reactions.values(),
        is_self_contained=not test.hits and any(shows(file, test.declared) for shows in _NEEDS_NO_PROJECT),
    )


def _is_a_check(reaction: Reaction | None, test: TracedTest) -> bool:
    """A test may check a result by an exception, as a validator does. A parser does so only if it has the last word."""
    if reaction == "stumbled":
        return not source_of_tests.looks_inside(test.home, test.declared)
    return reaction in ("raised", "objected")


def _ends_with_a_result(test: TracedTest, aimed: Sequence[Suggestion]) -> bool:
    """Say whether a test ends by taking a value, or with a call of a function that gives one."""
    if source_of_tests.ends_with_a_value(test.home, test.declared):
        return True
    called = source_of_tests.called_names(test.home, test.declared)
    named = [each for each in aimed if each.defect.function and each.defect.function.name in called]
    order: dict[object, int] = {place: number for number, place in enumerate(test.hits)}
    last = max(named, key=lambda each: order.get((each.file, each.defect.mark), -1), default=None)
    return any(last and each.defect.function == last.defect.function and each.kind in aiming.RESULTS for each in named)


def with_source(project: Project, wanted: Wanted, facts: FactsOfTest) -> FactsOfTest:
    """Add what a test's source says of it."""
    file, declared = declaration(project, wanted) if wanted.file in project.test_code else (None, None)
    body = file.body_of(declared) if file else None
    if not (file and file.suggester and body and body.parent):
        return facts
    line = body.parent.start_point.row + 1
    facts = replace(
        facts,
        file=file.path,
        line=line,
        is_self_contained=facts.is_self_contained or file.suggester.is_self_contained(body),
        is_benchmark=file.suggester.is_benchmark(body),
        is_about_types=file.suggester.is_about_types(body),
    )
    is_hollow = judge_test(facts).is_hollow
    return replace(facts, waiver=acceptance(project, file.path, line, body.start_point.row + 1) if is_hollow else None)


def was_seen_to_run(test: UnrunTest, benches: Sequence[Bench]) -> bool:
    """A file with another name runs when it is named, as the trace has done, so only the rest can be cleared."""
    is_entered = any((test.file, test.body) in bench.suite.trace.by_test for bench in benches)
    return is_entered and test.cause != "file-name"


def of_never_run(project: Project, test: UnrunTest) -> FactsOfTest:
    file = project.test_code[test.file]
    body = file.suggester.body_at(test.body) if file.suggester else None
    line = (body.parent.start_point.row if body and body.parent else test.body[0]) + 1
    id = tools.runners_for(file.language.name)[0].id_of(Wanted(test.file, test.names), ".")
    waiver = acceptance(project, test.file, line, test.body[0] + 1)
    return FactsOfTest(id, test.file, line, cause=test.cause, is_never_run=True, waiver=waiver)


def why_not_green(on_fix: TestOutcome | None) -> tuple[Obstacle, str]:
    """Say what kept a test from passing with nothing applied, and what was said of that."""
    if on_fix is None or on_fix.outcome == "empty":
        return "skipped", ""
    seen = on_fix.run.observation
    said = (on_fix.problems[0].message if on_fix.problems else seen.detail).strip().partition("\n")[0]
    if on_fix.outcome == "broken" and not on_fix.problems and seen.lines:  # The runner itself could not start.
        said = seen.lines[-1].strip()[:200]
    lacks_module = any("ImportError" in problem.raises for problem in on_fix.problems)
    if on_fix.run.attempt != 1:
        return "unstable", said
    return "cannot-run" if on_fix.outcome in ("broken", "timeout") or seen.refused or lacks_module else "red", said
