"""The two hooks. They judge what is staged, in a private copy, and import only the rules that apply."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.git import staged
from twinhook.git.message import Message, edited_message
from twinhook.hooks import idle
from twinhook.hooks.commit import StagedCommit
from twinhook.hooks.new_scripts import new_scripts
from twinhook.reports.text import printable
from twinhook.verdict.finding import Finding
from twinhook.workspace import journal

if TYPE_CHECKING:
    from twinhook.review.added_tests import AddedTestRules

_NOTHING_STAGED = "Nothing is staged, so nothing was judged. To judge a branch:  twinhook review"


def pre_commit(engine: Engine) -> Iterator[Finding]:
    commit = StagedCommit(engine)
    if not commit.paths and idle.is_run_by_hand():
        yield Finding("tree", _NOTHING_STAGED)
    if live := list(_live_mutations(commit)):
        yield from live
        return
    yield from commit.load()
    yield from new_scripts(commit)
    commit.start_clock()
    # The tests come first: they are quick, and a slow twin may use up the budget.
    if any(map(commit.kinds.may_hold_tests, commit.paths)) and commit.head and commit.may_be_a_fix:
        yield from _added_tests(commit).judge(lambda: _must_need_source(commit))
    if commit.is_readable and (commit.loaded or commit.base_registries):
        from twinhook.reports.findings import waiver_list
        from twinhook.review.twins import TwinRules

        twins = TwinRules(commit)
        if waivers := twins.waivers():
            yield Finding("waiver", waiver_list(waivers))
        yield from twins.judge()


def commit_msg(engine: Engine, file: str) -> Iterator[Finding]:
    commit, message = StagedCommit(engine), Message(edited_message(engine.root, file))
    yield from commit.load()
    was_left_open = commit.take_left_open()
    claims_a_fix = message.claims_a_fix(commit.fixes.message)
    if not ((claims_a_fix or (was_left_open and not message.is_upkeep)) and commit.head and commit.may_be_a_fix):
        return
    commit.start_clock()
    if message.waiver:
        yield Finding("waiver", f"This fix is not checked. No-Twin: {printable(message.waiver)}")
    elif claims_a_fix:
        from twinhook.review.claimed_fix import FixRule

        yield from FixRule(commit, commit.parent, commit.snapshot, message).judge()
    else:
        yield from _added_tests(commit).require_source()


def _added_tests(commit: StagedCommit) -> "AddedTestRules":
    from twinhook.review.added_tests import AddedTestRules
    from twinhook.review.tested_change import TestedChange

    return AddedTestRules(TestedChange(commit, commit.parent, commit.snapshot, attempts=1))


def _must_need_source(commit: StagedCommit) -> bool:
    """Say whether tests that all pass on the old code block this commit now. Its message may excuse them."""
    from twinhook.hooks.install import runner_of

    if message := commit.given_message:
        return not (message.is_upkeep or message.waiver)
    if runner_of(commit.root, "commit-msg") and not idle.is_off("commit-msg"):
        commit.leave_open()
        return False
    return True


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
                yield Finding("tree", printable(text), Exit.ATTENTION)
