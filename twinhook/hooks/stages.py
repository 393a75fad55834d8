"""The two hooks. They judge what is staged, in a private copy, and import only the rules that apply."""

import hashlib
from collections.abc import Iterable, Iterator

from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.git import staged
from twinhook.git.message import Message, edited_message
from twinhook.hooks.commit import Finding, StagedCommit
from twinhook.hooks.new_scripts import new_scripts
from twinhook.reports.text import printable
from twinhook.workspace import journal

_WORST_FIRST = (Exit.ATTENTION, Exit.USAGE, Exit.DEAD_OR_STALE, Exit.REJECTED, Exit.INCONCLUSIVE)


def pre_commit(engine: Engine) -> Iterator[Finding]:
    commit = StagedCommit(engine)
    if live := list(_live_mutations(commit)):
        yield from live
        return
    yield from commit.load()
    yield from new_scripts(commit)
    commit.start_budget()
    # The tests come first: they are quick, and a slow twin may use up the budget.
    has_tests = any(map(commit.kinds.may_hold_tests, commit.paths))
    if has_tests and commit.fixes.weak != "off" and commit.head and commit.may_be_a_fix:
        from twinhook.hooks import staged_tests

        yield from staged_tests.added_tests(commit)
    for loaded in commit.loaded:
        from twinhook.hooks import staged_twins

        yield from staged_twins.judge(commit, loaded)


def commit_msg(engine: Engine, file: str) -> Iterator[Finding]:
    commit, message = StagedCommit(engine), Message(edited_message(engine.root, file))
    yield from commit.load()
    was_left_open = commit.take_left_open()
    claims_a_fix = message.claims_a_fix(commit.fixes.message)
    if not ((claims_a_fix or (was_left_open and not message.is_upkeep)) and commit.head and commit.may_be_a_fix):
        return
    if message.waiver:
        yield Finding(f"This fix is not checked. No-Twin: {printable(message.waiver)}")
    else:
        from twinhook.hooks import staged_tests

        commit.start_budget()
        yield from staged_tests.claimed_fix(commit, message) if claims_a_fix else staged_tests.left_open(commit)


def exit_of(findings: Iterable[Finding]) -> int:
    exits = {finding.exit for finding in findings}
    return next((exit for exit in _WORST_FIRST if exit in exits), Exit.VERIFIED)


def _live_mutations(commit: StagedCommit) -> Iterator[Finding]:
    """Refuse a staged file of a running world: if it is not the original, it may hold a part of the mutant."""
    if not (record := journal.read(commit.engine.state)):
        return
    for entry in record.entries:
        if entry.path in commit.paths and (entry.mutant or not entry.output):
            data = staged.content(commit.root, entry.path)
            digest = None if data is None else hashlib.sha256(data).hexdigest()
            if digest != (entry.original.sha256 if entry.original else None):
                text = (
                    f"{entry.path} is staged while it holds the mutation {record.world}.\n"
                    "  Wait for `twinhook run` to end, or run `twinhook recover`. Then stage the restored file."
                )
                yield Finding(printable(text), Exit.ATTENTION)
