"""Find the tests that fail on the old code without showing its behaviour: they need a new name, or only read source."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from twinhook.change.candidates import source_of_tests
from twinhook.change.change import Change, paths_of
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.engine.trace import trace
from twinhook.engine.world import OtherCode, Strategy
from twinhook.git import trees
from twinhook.git.trees import Difference
from twinhook.languages import language_of
from twinhook.languages.outline import DeclaredTest
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Problem
from twinhook.verdict.fix import CandidateResult
from twinhook.verdict.test_id import TestId

_MIGRATION = re.compile(r"(?i)(^|/)(migrations?|migrate|alembic)/")
_DATABASE_ERRORS = frozenset({"DatabaseError", "QueryFailedError", "PrismaClientKnownRequestError", "SqliteError"})


@dataclass(frozen=True)
class WithAddedNames:
    """The old code, with the definitions, modules and exports that the change only adds."""

    change: Change
    differences: list[Difference]
    names: frozenset[str]
    exported: frozenset[str]
    """The old code has these too, but keeps them to itself. So a test of one shows how that code behaves."""

    @property
    def code(self) -> OtherCode:
        return self.change.reverting(self.differences)


def with_added_names(change: Change) -> WithAddedNames | None:
    """Gives None if the changed tests mention no such name."""
    differences, names, exported, code = [], set[str](), set[str](), change.changed_code
    for difference in change.put_back:
        old, new = difference.sides
        language = language_of(difference.path)
        if not (language and new and new.id in code and change.kinds.is_source(new.path)) or (
            old and old.id not in code
        ):
            differences.append(difference)
        elif old is None:
            names.add(language.module_name(new.path))
        else:
            data, opened = language.with_exports_of(code[old.id], code[new.id])
            data, added = language.with_added_names(data, code[new.id])
            completed = replace(old, id=trees.store(change.root, data)) if added or opened else old
            differences.append(Difference(completed, new))
            names |= added
            exported |= opened
    texts = [change.test_code[path].text for path in change.paths if path in change.test_code]
    is_mentioned = any(name in text for name in names | exported for text in texts)
    return WithAddedNames(change, differences, frozenset(names), frozenset(exported)) if is_mentioned else None


def users_of(
    change: Change, suite: ChosenTests, tests: Sequence[CandidateResult], names: Set[str]
) -> list[CandidateResult]:
    """List those of the `tests` that use one of the `names`."""
    found = ((test, _declared(change, suite, test.candidate.id)) for test in tests)
    return [test for test, each in found if each and not names.isdisjoint(_words(each) | each.code.strings)]


def is_decided_by(added: WithAddedNames, suite: ChosenTests, tests: Sequence[CandidateResult]) -> bool:
    """Say whether the lack of a name may have earned these tests a catch on the old code, or cost them one."""
    caught = [test for test in tests if test.verdict == "caught"]
    if users_of(added.change, suite, caught, added.names) or any(test.reason == "broken" for test in tests):
        return True
    # With a catch, the missing export may have been the very bug.
    return not caught and bool(users_of(added.change, suite, tests, added.exported))


def only_inspecting(change: Change, suite: ChosenTests, tests: Sequence[TestId]) -> list[TestId]:
    """List those of the `tests` that execute none of the changed code, if nothing but code has changed.

    That takes a trace, so it is asked only of tests whose source shows that they may be such.
    """
    paths = paths_of(change.put_back)
    if not all((language := language_of(path)) and language.has_suggestions for path in paths):
        return []
    own = ((test, change.test_code.get(suite.source_of[test].file)) for test in tests if test in suite.source_of)
    found = ((test, file, _declared(change, suite, test)) for test, file in own if file)
    suspects = [
        (test, file.path, each) for test, file, each in found if each and source_of_tests.may_inspect(file, each, paths)
    ]
    if not suspects:
        return []
    files = tuple(dict.fromkeys(path for _, path, _ in suspects))
    bodies = [
        (path, each.body) for path in files for each in change.test_code[path].tests_by_name.values() if each.body
    ]
    part = Part(files, tuple(test for test, _, _ in suspects), language=suite.suite.language)
    traced = trace(suite.trial, paths, bodies, Strategy(part), other_source=paths)
    values = {each.definition for file in traced.files.values() for each in file.defects if each.mark is None}
    idle = []
    for test, path, declared in suspects:
        hits = traced.by_test.get((path, declared.body)) if declared.body else None
        if hits is not None and not hits and values.isdisjoint(_words(declared)):
            idle.append(test)
    return idle


def denying(tests: Sequence[TestId], why: str) -> Callable[[Problem], Problem]:
    """Give what turns the failures of these tests into ones that earn no credit."""

    def denied(problem: Problem) -> Problem:
        is_own = problem.outcome == "failure" and any(test == problem.id or test.has_case(problem.id) for test in tests)
        return Problem(problem.id, "failure", message=why, certain=False) if is_own else problem

    return denied


def brings_migration(change: Change) -> bool:
    return any(_MIGRATION.search(each.path) for each in change.put_back if not each.old)


def without_database_errors(problem: Problem) -> Problem:
    """Keep `raises: source` from accepting what a missing table or column causes in any test."""
    return problem if _DATABASE_ERRORS.isdisjoint(problem.raises) else replace(problem, frames=())


def _declared(change: Change, suite: ChosenTests, test: TestId) -> DeclaredTest | None:
    wanted = suite.source_of.get(test)
    file = change.test_code.get(wanted.file) if wanted else None
    return file.tests_by_name.get(wanted.names) if file and wanted else None


def _words(test: DeclaredTest) -> set[str]:
    rows = (row for table in test.tables for row in table.rows)
    return {word for code in (test.code, *rows) for use in code.uses for word in use.split(".")}
