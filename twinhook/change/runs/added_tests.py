"""See whether each test that a change adds can fail: under a suggestion, or else on the old code."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from twinhook.change.candidates.never_run import UnrunTest
from twinhook.change.candidates.tested_source import new_source_lines
from twinhook.change.change import Change
from twinhook.change.policy import Policy
from twinhook.change.runs import test_facts
from twinhook.change.runs.bench import Bench
from twinhook.change.runs.benches import Benches
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.change.runs.lacking import is_for_something_new
from twinhook.change.runs.old_code import OldCodeRuns, fix_policy
from twinhook.change.runs.suite_runs import SuiteRuns
from twinhook.engine.engine import Engine
from twinhook.languages.outline import Wanted
from twinhook.process.stop import OutOfTime
from twinhook.verdict.attribution import raised
from twinhook.verdict.facts import Refused
from twinhook.verdict.fix import CandidateResult, FixResult
from twinhook.verdict.new_code import FactsOfTest, NewCodeResult, judge_test


def judge_added_tests(
    all_benches: Benches,
    wanted: Sequence[Wanted],
    unrun: Sequence[UnrunTest],
    benches: Sequence[Bench],
    policy: Policy,
    engine: Engine,
) -> NewCodeResult:
    """Judge the `wanted` tests that are new. The `benches` hold those of them that could be traced."""
    found: dict[Wanted, FactsOfTest] = {}
    change = all_benches.change
    changed = new_source_lines(change)
    for bench in benches:
        added = [test for test in bench.tests if test.wanted.added]
        found |= {test.wanted: facts for test, facts in test_facts.find(bench, added, policy.tries, changed).items()}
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
        # Another worker would have to start another daemon, which takes as long as several runs.
        workers = (bench.suite.trial.worker for bench in benches)
        with_daemon = next((worker for worker in workers if worker.warm_server.is_daemon), None)
        result = runs.run(engine, as_fix=False, worker=with_daemon)
        refused = result.refused_on_fix
        for number, suite in enumerate(runs.suites):
            for each, cases in _added_cases(suite, number, result):
                known = found.get(each) or _not_traced(suite, each, cases, benches)
                found[each] = _on_old_code(change, each, known, cases, result)
    with contextlib.suppress(OutOfTime):  # The verdicts so far still hold, and may block.
        for bench in benches:
            found |= _in_farther_source(all_benches, bench, found, policy.tries)
    never_run = [each for each in unrun if not test_facts.was_seen_to_run(each, benches)]
    hidden = {(each.file, each.names) for each in never_run if each.cause != "hidden"}
    facts = [
        test_facts.with_source(change, each, own)
        for each, own in found.items()
        if (each.file, each.names) not in hidden
    ]
    facts += [test_facts.of_never_run(change, each) for each in never_run]
    return NewCodeResult(tuple(map(judge_test, sorted(facts, key=lambda each: (each.file, each.line)))), refused)


def _in_farther_source(
    benches: Benches, bench: Bench, found: Mapping[Wanted, FactsOfTest], tries: int
) -> dict[Wanted, FactsOfTest]:
    """Try again the tests that no defect has decided. In a large project they may be about code that had no marks."""
    own = (test.wanted for test in bench.tests if test.wanted in found)
    undecided = [each for each in own if judge_test(found[each]).reason in ("exact", "no-defect")]
    if not (undecided and bench.has_time()):
        return {}
    tried: dict[Wanted, FactsOfTest] = {}
    for wider in benches.widened(bench, undecided):
        tests = [test for test in wider.tests if test.wanted in undecided]
        tried |= {test.wanted: facts for test, facts in test_facts.find(wider, tests, tries, changed={}).items()}
    return {each: facts for each, facts in tried.items() if not facts.obstacle}


def _added_cases(suite: SuiteRuns, number: int, result: FixResult) -> Iterator[tuple[Wanted, list[CandidateResult]]]:
    """Group one suite's added tests. The cases of a test count as one, because one good case makes it a good test."""
    own = {test.candidate.id: test for test in result.tests if test.candidate.added and test.candidate.suite == number}
    if isinstance(suite, ChosenTests):
        yield from ((each, [own[id] for id in ids]) for each, ids in suite.cases_by_test().items() if each.added)
    else:
        yield from ((Wanted(test.candidate.file, (id,), added=True), [test]) for id, test in own.items())


def _not_traced(
    suite: SuiteRuns, wanted: Wanted, cases: Sequence[CandidateResult], benches: Sequence[Bench]
) -> FactsOfTest:
    """Give the facts of a test that was not tried under suggestions, with the cause."""
    id = cases[0].id if len(cases) == 1 else suite.runner.id_of(wanted, suite.control.cwd)
    facts = FactsOfTest(id, wanted.file, obstacle="no-suggestions")
    for traced in (
        bench.suite for bench in benches if any(each.file == wanted.file for each in bench.suite.suite.wanted)
    ):
        seen = traced.trace.seen
        said = next((each.message for each in seen.problems if each.id in (case.id for case in cases)), seen.detail)
        facts = replace(facts, obstacle="trace-failed", cause=said.strip().partition("\n")[0])
    return facts


def _on_old_code(
    change: Change, wanted: Wanted, facts: FactsOfTest, cases: Sequence[CandidateResult], result: FixResult
) -> FactsOfTest:
    green = [test for test in cases if test.after == "pass"]
    if not green:
        obstacle, cause = test_facts.why_not_green(cases[0].on_fix)
        log = cases[0].on_fix.run.observation.log if cases[0].on_fix else None
        return replace(facts, obstacle="unstable" if facts.missed else obstacle, cause=cause, log=log)
    is_caught, has_crashed = False, False
    for test in green:
        problems = [problem for attempt in test.on_old for problem in attempt.problems]
        # Any test of a new name raises on the old code, so `raises: source` does not make a catch of that.
        telling = [each for each in problems if not is_for_something_new(change, wanted, each)]
        is_named = any(raised(problem, name) for problem in problems for name in result.facts.policy.raises)
        is_caught |= test.verdict == "caught" and (is_named or bool(telling))
        has_crashed |= any(each.outcome == "crash" for each in telling)
    return replace(facts, caught_on_old=is_caught, exception_on_old=has_crashed)
