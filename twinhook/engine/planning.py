"""Turn a declared mutation into file changes, and keep of its observations what a record needs."""

import functools
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from twinhook.languages import language_of
from twinhook.languages.files import FileKinds
from twinhook.mutations import diff
from twinhook.mutations.changes import Blob, Changes, FileChange, Read, Stale
from twinhook.mutations.plan import plan
from twinhook.output import log
from twinhook.registry.model import Mutation
from twinhook.tools import messages
from twinhook.verdict.attribution import attribute, news, witnesses
from twinhook.verdict.facts import Expect, MutationFacts, Observation, Problem, Staleness
from twinhook.verdict.test_id import TestId, renamed

_GARBAGE = b") ] } ( [ { garbage @ ` ' \"\n"
"""Neither a program nor data in any language, and harmless if a shell is given it."""
_LONGEST_DIFF = 100_000
_PROBLEMS_KEPT = 20
_NEW_LINES_KEPT = 12
_SKIPPED_KEPT = 5


def planned(mutation: Mutation, read: Read, ignored: Collection[str] = ()) -> tuple[MutationFacts, Changes]:
    """Give its facts before anything has run, and its changes unless it is stale. git ignores the `ignored` files."""
    facts = mutation.blank_facts()
    try:
        changes = plan(mutation.edits, read)
    except Stale as stale:
        return replace(facts, stale=Staleness(stale.reason, str(stale))), ()
    file, line = diff.place(changes)
    return replace(facts, diff=shown_diff(changes, ignored), file=file, line=line), changes


def shown_diff(changes: Changes, ignored: Collection[str] = ()) -> str:
    return diff.for_reports(changes, _LONGEST_DIFF, ignored).encode(errors="surrogateescape").decode(errors="replace")


def garbage(changes: Changes) -> Changes:
    """Fill the same files with garbage, which shows whether the control reads them at all."""
    return tuple(
        FileChange(change.path, change.before, Blob(_GARBAGE, blob.mode))
        for change in changes
        if (blob := change.before or change.after) and not blob.is_link
    )


def rewritten_witnesses(changes: Changes, attempts: Iterable[Observation], kinds: FileKinds) -> tuple[TestId, ...]:
    """List the failed tests that are written in the changed files, if the mutation changes nothing but test code."""
    failed = _failed_in(changes, attempts)
    return failed if failed and all(_changes_only_tests(change, kinds) for change in changes) else ()


def _changes_only_tests(change: FileChange, kinds: FileKinds) -> bool:
    language = language_of(change.path)
    if language is None or kinds.is_test(change.path):
        return language is not None
    if not (change.before and change.after):
        return False
    # In any language the examples in comments and docstrings may be run as tests.
    with_new_tests = language.with_tests_of(change.before.data, change.after.data)
    return with_new_tests == change.after.data or language.same_code(change.path, with_new_tests, change.after.data)


def _failed_in(changes: Changes, attempts: Iterable[Observation]) -> tuple[TestId, ...]:
    paths = {change.path for change in changes}
    declared = functools.cache(functools.partial(_test_names, changes))

    @functools.cache
    def is_declared(name: str) -> bool:
        return _mentions(changes, name) and name in declared()  # Parsing a large file outlasts a warm test.

    def is_written_there(problem: Problem) -> bool:
        test = problem.id
        # Where a runner names no file, or that of the class which inherits the test, the test's own name has to tell.
        may_be_there = not test.file or not paths.isdisjoint(problem.frames)
        return test.file in paths or (may_be_there and any(map(is_declared, test.names)))

    failed = (problem for seen in attempts for problem in seen.problems if problem.kind == "test")
    return tuple(dict.fromkeys(problem.id for problem in failed if is_written_there(problem)))


def _mentions(changes: Changes, name: str) -> bool:
    """Say whether a changed file has every ASCII word of a name. Other characters may be escaped there."""
    words = [word.encode() for word in re.findall(r"\w+", name, re.ASCII)]
    return any(all(word in change.after.data for word in words) for change in changes if change.after)


def _test_names(changes: Changes) -> set[str]:
    names: set[str] = set()
    for change in changes:
        language = language_of(change.path)
        outline = language.outline(change.path, change.after.data) if language and change.after else None
        names.update(test.names[-1] for test in (outline.tests if outline else ()))
    return names


def for_record(seen: Observation, baseline: Observation, expect: Expect | None = None) -> Observation:
    """Cut an observation down to what its verdict rests on, and a sample. A defect can fail thousands of tests."""
    fresh = news(seen, baseline)
    needed = {*witnesses(seen, baseline, expect)[:_PROBLEMS_KEPT], *fresh[:_PROBLEMS_KEPT]}
    needed.update([problem for problem in fresh if problem.outcome == "failure"][:1])
    ids = {problem.id for problem in needed}
    kept = replace(seen, passed=(), problems=tuple(problem for problem in seen.problems if problem.id in ids))
    if seen.exit == 0 and not seen.selection and (seen.executed or 0) < (baseline.executed or 0):
        usual = [test.id for test in baseline.passed]
        ids_now = [*(test.id for test in seen.passed), *(problem.id for problem in seen.problems)]
        ran = {*ids_now, *renamed(usual, ids_now).values()}
        kept = replace(kept, skipped=tuple(test for test in usual if test not in ran)[:_SKIPPED_KEPT])
    if attribute(seen, baseline, expect).reason == "unexpected":
        return replace(kept, lines=_ends(new_lines(seen, baseline)))
    return kept


def new_lines(seen: Observation, baseline: Observation) -> list[str]:
    """List what a run said and the baseline did not. Quoted source code is left out."""
    usual = set(log.read(baseline.log).splitlines())
    lines = messages.quoted_source_filter().said(log.read(seen.log)).splitlines()
    return list(dict.fromkeys(line[:300] for line in lines if line.strip() and line not in usual))


def _ends(lines: list[str]) -> tuple[str, ...]:
    half = _NEW_LINES_KEPT // 2
    return tuple(lines if len(lines) <= _NEW_LINES_KEPT else lines[:half] + lines[-half:])
