"""See whether the tests that a change adds can fail: on the old code, or under a suggestion."""

import re
from collections.abc import Iterator, Sequence

from twinhook.change.change import Change
from twinhook.change.policy import Policy
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.change.runs.old_code import OldCodeRuns, fix_policy
from twinhook.change.runs.suggestion_runs import Added, SuggestionRuns
from twinhook.engine.engine import Engine
from twinhook.languages import language_of
from twinhook.languages.outline import Wanted
from twinhook.verdict.attribution import raised
from twinhook.verdict.facts import Problem
from twinhook.verdict.fix import CandidateResult, FixResult
from twinhook.verdict.new_code import AddedFacts, NewCodeResult, judge_added


def judge_added_tests(change: Change, raises: Sequence[str], policy: Policy, engine: Engine) -> NewCodeResult | None:
    """Gives None if the change adds no test. `raises` are the exceptions that its trailers accept."""
    runs = OldCodeRuns(change, fix_policy(change, raises, attempts=1), policy)
    if not _may_add_tests(change, runs.wanted):
        return None
    on_old_code = runs.run(engine, even_if_same=False)
    groups = [(suite, list(_added(runs, on_old_code, number))) for number, suite in enumerate(runs.suites)]
    every = [test for _, tests in groups for test in tests]
    if any(test.facts.caught_on_old for test in every):
        for test in every:
            test.note(was_needed=False)
    else:
        for suite, tests in groups:
            pending = [test for test in tests if test.facts.needs_suggestions]
            if pending and isinstance(suite, ChosenTests):
                with engine.worker(change.checkout(change.after)) as worker:
                    SuggestionRuns(worker, change, suite, pending).try_all()
    return NewCodeResult(tuple(judge_added(test.facts) for test in every), on_old_code)


def _may_add_tests(change: Change, wanted: Sequence[Wanted]) -> bool:
    """Say whether the change may add a test. With no outline, only a run can show that, and only beside source."""
    named_source, languages = change.registries.fixes.source, set(map(language_of, change.source))
    own = [each for each in wanted if named_source or language_of(each.file) in languages]
    unread = [each for each in own if not (language := language_of(each.file)) or not language.reads_tests]
    only_data = named_source and change.changed_tests and not wanted
    is_shown = any(each.added and (each.names or each in own) for each in wanted)
    return is_shown or bool(change.source and (unread or only_data))


def _added(runs: OldCodeRuns, result: FixResult, number: int) -> Iterator[Added]:
    """List one suite's added tests. The cases of a test count as one, because one good case makes it a good test."""
    suite = runs.suites[number]
    source_of = suite.source_of if isinstance(suite, ChosenTests) else {}
    cases: dict[object, list[CandidateResult]] = {}
    for test in result.tests:
        if test.candidate.added and test.candidate.suite == number:
            wanted = source_of.get(test.candidate.id)
            cases.setdefault(wanted if wanted and wanted.names else test.id, []).append(test)
    for group in cases.values():
        first = group[0].candidate
        wanted = source_of.get(first.id, Wanted(first.file))
        green = [test for test in group if test.after == "pass"]
        start = _body(runs, wanted)
        suggester = runs.change.test_code[wanted.file].suggester if start else None
        body = suggester.body_at(start) if suggester and start else None
        facts = AddedFacts(
            id=first.id if len(group) == 1 else suite.runner.id_of(wanted, suite.control.cwd),
            file=first.file,
            is_green=bool(green),
            caught_on_old=any(_is_caught(test, result) for test in green),
            exception_on_old=any(_ends_in_exception(test) for test in green),
            is_self_contained=bool(suggester and body and suggester.is_self_contained(body)),
            is_benchmark=bool(suggester and body and suggester.is_benchmark(body)),
        )
        yield Added(facts, tuple(test.candidate.id for test in green), wanted, start)


def _body(runs: OldCodeRuns, wanted: Wanted) -> tuple[int, int] | None:
    file = runs.change.test_code.get(wanted.file)
    tests = file.outline.tests if file and file.outline else []
    return next((test.body for test in reversed(tests) if test.names == wanted.names), None)


def _is_caught(test: CandidateResult, result: FixResult) -> bool:
    """Any test of a new name raises on the old code, so `raises: source` does not make a catch of that."""
    problems = [problem for attempt in test.on_old for problem in attempt.problems]
    is_named = any(raised(problem, name) for problem in problems for name in result.facts.policy.raises)
    shows_more = any(not _lacks_name(problem, test.candidate.file) for problem in problems)
    return test.verdict == "caught" and (is_named or shows_more)


def _ends_in_exception(test: CandidateResult) -> bool:
    crashes = (problem for attempt in test.on_old for problem in attempt.problems if problem.outcome == "crash")
    return any(not _lacks_name(problem, test.candidate.file) for problem in crashes)


def _lacks_name(problem: Problem, file: str) -> bool:
    language = language_of(file)
    return problem.outcome == "crash" and language is not None and bool(re.search(language.lacks_name, problem.message))
