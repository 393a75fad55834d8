"""The two hooks. They judge what is staged, in a private copy, and import only the rules that apply."""

import hashlib
from collections.abc import Iterable, Iterator

from twinhook.engine.session import Session
from twinhook.errors import Exit
from twinhook.fixes.files import language
from twinhook.git import staged
from twinhook.hooks.commit import Finding, StagedCommit
from twinhook.hooks.message import Message
from twinhook.reports.text import printable
from twinhook.workspace import journal

_WORST_FIRST = (Exit.ATTENTION, Exit.USAGE, Exit.DEAD_OR_STALE, Exit.REJECTED, Exit.INCONCLUSIVE)


def pre_commit(session: Session) -> Iterator[Finding]:
    commit = StagedCommit(session)
    if live := list(_live_mutations(commit)):
        yield from live
        return
    yield from commit.load()
    commit.start_budget()
    for loaded in commit.loaded:
        from twinhook.hooks import staged_twins

        yield from staged_twins.judge(commit, loaded)
    tests = any(commit.kinds.is_test(path) and language(path) for path in commit.paths)
    source = any(map(commit.kinds.is_source, commit.paths))
    if tests and source and commit.fixes.weak != "off" and commit.head and commit.may_be_a_fix:
        from twinhook.hooks import staged_tests

        yield from staged_tests.weak_tests(commit)


def commit_msg(session: Session, file: str) -> Iterator[Finding]:
    commit, message = StagedCommit(session), Message(session.root, file)
    yield from commit.load()
    if not (message.claims_a_fix(commit.fixes.message) and commit.head and commit.may_be_a_fix):
        return
    if message.waiver:
        yield Finding(f"This fix is not checked. No-Twin: {printable(message.waiver)}")
    else:
        from twinhook.hooks import staged_tests

        commit.start_budget()
        yield from staged_tests.claimed_fix(commit, message)


def exit_of(findings: Iterable[Finding]) -> int:
    exits = {finding.exit for finding in findings}
    return next((exit for exit in _WORST_FIRST if exit in exits), Exit.VERIFIED)


def _live_mutations(commit: StagedCommit) -> Iterator[Finding]:
    """Anything staged that is not the original may hold a part of the mutant."""
    if not (record := journal.read(commit.session.state)):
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
