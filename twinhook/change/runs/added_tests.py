"""See whether each test that a change adds can fail: under a suggestion, or else on the old code."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from twinhook import tools
from twinhook.change.accepted import acceptance
from twinhook.change.candidates import source_of_tests
from twinhook.change.candidates.never_run import UnrunTest
from twinhook.change.change import Change
from twinhook.change.policy import Policy
from twinhook.change.runs import aiming
from twinhook.change.runs.bench import RED, Bench
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.change.runs.old_code import OldCodeRuns, fix_policy
from twinhook.change.runs.suite_runs import SuiteRuns
from twinhook.change.runs.traced_tests import TracedTest, declaration
from twinhook.engine.engine import Engine
from twinhook.engine.suggestions import Suggestion
from twinhook.languages import language_of
from twinhook.languages.outline import Wanted
from twinhook.verdict.attribution import raised
from twinhook.verdict.facts import Problem, Refused
from twinhook.verdict.fix import CandidateResult, FixResult
from twinhook.verdict.new_code import AddedFacts, NewCodeResult, Obstacle, judge_added

_WHAT_IT_GIVES = (*aiming.RESULTS, "dropped", "guard", "lock", "await")
"""The kinds of defect that make a result, an exception or an effect wrong."""


def judge_added_tests(
    change: Change,
    wanted: Sequence[Wanted],
    unrun: Sequence[UnrunTest],
    benches: Sequence[Bench],
    policy: Policy,
    engine: Engine,
) -> NewCodeResult:
    """Judge the `wanted` tests that are new. The `benches` hold those of them that could be traced."""
    found: dict[Wanted, AddedFacts] = {}
    for bench in benches:
        added = [test for test in bench.tests if test.wanted.added]
        aimed = aiming.aimed(bench, added, lambda _: True)
        cut_short = aiming.find_catches(bench, aimed, lambda _: 1, math.inf)
        found |= {test.wanted: _under_suggestions(bench, test, aimed[test], test in cut_short) for test in added}
    has_old_code = bool(change.put_back)
    settled = {each for each, facts in found.items() if facts.caught_by or not has_old_code}
    traced = {each for bench in benches for each in bench.suite.suite.wanted if not bench.suite.is_idle}
    seen = {each for bench in benches for each in bench.suite.cases_by_test() if each.added}
    # What no trace has shown is asked for as it was wanted, and may still turn out to be no test.
    rest = [each for each in (*seen, *(each for each in wanted if each not in traced)) if each not in settled]
    refused = Refused()
    if rest or not wanted:
        raises = [name for commit in change.commits for name in commit.message.raises]
        runs = OldCodeRuns(
            change, fix_policy(change, raises, attempts=1), policy, wanted=sorted(rest, key=repr) or None
        )
        result = runs.run(engine, even_if_same=False)
        refused = result.refused_on_fix
        for number, suite in enumerate(runs.suites):
            for each, cases in _added_cases(suite, number, result):
                known = found.get(each) or _not_traced(suite, each, cases, benches)
                found[each] = _on_old_code(known, cases, result)
    never_run = [each for each in unrun if not _was_seen_to_run(each, benches)]
    hidden = {(each.file, each.names) for each in never_run if each.cause != "hidden"}
    facts = [_with_source(change, each, own) for each, own in found.items() if (each.file, each.names) not in hidden]
    facts += [_never_run(change, each) for each in never_run]
    return NewCodeResult(tuple(map(judge_added, sorted(facts, key=lambda each: (each.file, each.line)))), refused)


def _under_suggestions(bench: Bench, test: TracedTest, aimed: Sequence[Suggestion], is_cut_short: bool) -> AddedFacts:
    facts = AddedFacts(test.id, test.wanted.file)
    if test in bench.unstable:
        return replace(facts, obstacle="unstable")
    if caught := aiming.catches(bench, test):
        return replace(facts, caught_by=caught[0].shown)
    reactions, file = bench.reactions[test], bench.suite.change.test_code[test.wanted.file]
    missed = [each for each in aimed if reactions.get(each) == "passed" and test.was_entered]
    # A test may check a result by an exception, as a validator does.
    objects = bool(aimed) and aimed[0].kind in aiming.RESULTS and reactions.get(aimed[0]) in RED
    results = [each for each in bench.suite.suggestions if each.kind in aiming.RESULTS and each.is_hit(test.hits)]
    own_results = [each for each in results if each.defect.function and each.defect.function.name in test.names]
    values = {value for each in own_results if each.defect.mark for value in test.hits[each.file, each.defect.mark]}
    asserts_nothing = not file.assertions_of(test.declared)
    return replace(
        facts,
        obstacle="time" if is_cut_short else None,
        missed=tuple(each.shown for each in missed),
        missed_its_result=not objects and (len(missed) > 1 or any(each.kind in _WHAT_IT_GIVES for each in missed)),
        pins_a_value=source_of_tests.pins_a_value(bench.suite.change, file, test.declared, values),
        only_must_not_raise=asserts_nothing and not own_results and "raised" in reactions.values(),
        is_self_contained=not test.hits and source_of_tests.only_asks_for_names(file, test.declared),
    )


def _added_cases(suite: SuiteRuns, number: int, result: FixResult) -> Iterator[tuple[Wanted, list[CandidateResult]]]:
    """Group one suite's added tests. The cases of a test count as one, because one good case makes it a good test."""
    own = {test.candidate.id: test for test in result.tests if test.candidate.added and test.candidate.suite == number}
    if isinstance(suite, ChosenTests):
        yield from ((each, [own[id] for id in ids]) for each, ids in suite.cases_by_test().items() if each.added)
    else:
        yield from ((Wanted(test.candidate.file, (id,), added=True), [test]) for id, test in own.items())


def _not_traced(
    suite: SuiteRuns, wanted: Wanted, cases: Sequence[CandidateResult], benches: Sequence[Bench]
) -> AddedFacts:
    """Give the facts of a test that was not tried under suggestions, with the cause."""
    id = cases[0].id if len(cases) == 1 else suite.runner.id_of(wanted, suite.control.cwd)
    facts = AddedFacts(id, wanted.file, obstacle="no-suggestions")
    for traced in (
        bench.suite for bench in benches if any(each.file == wanted.file for each in bench.suite.suite.wanted)
    ):
        seen = traced.trace.seen
        said = next((each.message for each in seen.problems if each.id in (case.id for case in cases)), seen.detail)
        facts = replace(facts, obstacle="trace-failed", cause=said.strip().partition("\n")[0])
    return facts


def _on_old_code(facts: AddedFacts, cases: Sequence[CandidateResult], result: FixResult) -> AddedFacts:
    green = [test for test in cases if test.after == "pass"]
    if not green:
        obstacle, cause = _why_not_green(cases[0])
        log = cases[0].on_fix.run.observation.log if cases[0].on_fix else None
        return replace(facts, obstacle="unstable" if facts.missed else obstacle, cause=cause, log=log)
    thrown = [problem for test in green for attempt in test.on_old for problem in attempt.problems]
    return replace(
        facts,
        caught_on_old=any(_is_caught(test, result) for test in green),
        exception_on_old=any(each.outcome == "crash" and not _lacks_name(each, facts.file) for each in thrown),
    )


def _why_not_green(test: CandidateResult) -> tuple[Obstacle, str]:
    if test.on_fix is None or test.after == "empty":
        return "skipped", ""
    seen = test.on_fix.run.observation
    said = (test.on_fix.problems[0].message if test.on_fix.problems else seen.detail).strip().partition("\n")[0]
    if test.after == "broken" and not test.on_fix.problems and seen.lines:  # The runner itself could not start.
        said = seen.lines[-1].strip()[:200]
    lacks_module = any("ImportError" in problem.raises for problem in test.on_fix.problems)
    if test.on_fix.run.attempt != 1:
        return "unstable", said
    return "cannot-run" if test.after in ("broken", "timeout") or seen.refused or lacks_module else "red", said


def _is_caught(test: CandidateResult, result: FixResult) -> bool:
    """Any test of a new name raises on the old code, so `raises: source` does not make a catch of that."""
    problems = [problem for attempt in test.on_old for problem in attempt.problems]
    is_named = any(raised(problem, name) for problem in problems for name in result.facts.policy.raises)
    shows_more = any(not _lacks_name(problem, test.candidate.file) for problem in problems)
    return test.verdict == "caught" and (is_named or shows_more)


def _lacks_name(problem: Problem, file: str) -> bool:
    language = language_of(file)
    return problem.outcome == "crash" and language is not None and bool(re.search(language.lacks_name, problem.message))


def _with_source(change: Change, wanted: Wanted, facts: AddedFacts) -> AddedFacts:
    """Add what a test's source says of it."""
    file = change.test_code.get(wanted.file)
    body = file.body_of(declaration(file, wanted)) if file else None
    if not (file and file.suggester and body and body.parent):
        return facts
    line = body.parent.start_point.row + 1
    facts = replace(
        facts,
        line=line,
        is_self_contained=facts.is_self_contained or file.suggester.is_self_contained(body),
        is_benchmark=file.suggester.is_benchmark(body),
        is_about_types=file.suggester.is_about_types(body),
    )
    is_hollow = judge_added(facts).is_hollow
    return (
        replace(facts, waiver=acceptance(change, wanted.file, line, body.start_point.row + 1)) if is_hollow else facts
    )


def _was_seen_to_run(test: UnrunTest, benches: Sequence[Bench]) -> bool:
    """A file with another name runs when it is named, as the trace has done, so only the rest can be cleared."""
    is_entered = any((test.file, test.body) in bench.suite.trace.by_test for bench in benches)
    return is_entered and test.cause != "file-name"


def _never_run(change: Change, test: UnrunTest) -> AddedFacts:
    file = change.test_code[test.file]
    body = file.suggester.body_at(test.body) if file.suggester else None
    line = (body.parent.start_point.row if body and body.parent else test.body[0]) + 1
    id = tools.runners_for(file.language.name)[0].id_of(Wanted(test.file, test.names), ".")
    waiver = acceptance(change, test.file, line, test.body[0] + 1)
    return AddedFacts(id, test.file, line, cause=test.cause, is_never_run=True, waiver=waiver)
