"""Judge a fix by the tests that the branch ends with. A later commit may add its proof, or take it away."""

from dataclasses import replace

from twinhook.change.change import Change
from twinhook.change.policy import Policy
from twinhook.change.runs.old_code import OldCodeRuns, fix_policy
from twinhook.engine.engine import Engine
from twinhook.errors import UsageError
from twinhook.git import trees
from twinhook.git.commits import Commits
from twinhook.git.message import Message
from twinhook.git.trees import TreeEntry
from twinhook.verdict.fix import FixResult
from twinhook.workspace.copies import Snapshot


def check_in_branch(fix: Change, branch: Change, message: Message, policy: Policy, engine: Engine) -> FixResult:
    """Check a fix by its own tests, and then by the branch's last ones if those may give another answer."""
    settings = fix_policy(fix, message.raises, expect=message.expect)
    result = OldCodeRuns(fix, settings, policy).run(engine)
    if not _may_differ(result, fix, fix.between(fix.after.tree, branch.after).paths):
        return result
    try:
        at_the_end = OldCodeRuns(_with_last_tests(fix, branch.after), settings, policy).run(engine)
    except UsageError:
        return result
    opposite = "rejected" if result.verdict == "verified" else "verified"
    return at_the_end if at_the_end.verdict == opposite else result


def _may_differ(result: FixResult, fix: Change, changed_later: frozenset[str]) -> bool:
    if result.verdict != "verified":
        return any(fix.kinds.is_test(path) or fix.kinds.may_hold_tests(path) for path in changed_later)
    witnesses = {test.candidate.file for test in result.tests if test.verdict == "caught"}
    # Once its source has changed again, a test that no longer needs the fix may be right not to.
    return not changed_later.isdisjoint(witnesses) and changed_later.isdisjoint(fix.source)


def _with_last_tests(fix: Change, last: Snapshot) -> Change:
    """Take the fix out of the branch's last tree. If later work stands in the way, bring the last tests to the fix."""
    if without_fix := _reverted(fix, last.tree):
        # With the tests from before the fix, so that all since then are candidates.
        return fix.between(_with_tests_of(fix, without_fix, fix.before.tree), last)
    return fix.between(fix.before.tree, Snapshot(_with_tests_of(fix, fix.after.tree, last.tree), fix.after.head))


def _reverted(fix: Change, tree: str) -> str | None:
    """Give a later tree without the fix, or None at a conflict."""
    entries = trees.entries(fix.root, tree)
    removed, written = [], []
    for difference in fix.put_back:
        old, new = difference.sides
        last = entries.get(difference.path)
        if last == new:
            removed += [new] if new else []
            written += [old] if old else []
        elif old and new and last and (merged := _merged(fix, new, last, old)):
            written.append(merged)
        elif fix.kinds.is_source(difference.path):  # A conflict in a changelog is no part of the bug.
            return None
    return trees.edited(fix.root, tree, removed, written)


def _merged(fix: Change, fixed: TreeEntry, last: TreeEntry, old: TreeEntry) -> TreeEntry | None:
    versions = (fixed, last, old)
    if not all(entry.is_file for entry in versions):
        return None
    blobs = trees.blobs(fix.root, (entry.id for entry in versions))
    data = Commits(fix.root).merged(*(blobs[entry.id] for entry in versions))
    return None if data is None else replace(last, id=trees.store(fix.root, data))


def _with_tests_of(fix: Change, tree: str, other: str) -> str:
    differences = trees.changed(fix.root, tree, other)
    removed = [each.old for each in differences if each.old and fix.is_test(each.old.path)]
    written = [each.new for each in differences if each.new and fix.is_test(each.new.path)]
    return trees.edited(fix.root, tree, removed, written)
