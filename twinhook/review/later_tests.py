"""Judge a fix by the tests that the branch ends with. A later commit may add its proof, or take it away."""

from dataclasses import replace

from twinhook.errors import UsageError
from twinhook.fixes.change import FixChange
from twinhook.git import trees
from twinhook.git.commits import Commits
from twinhook.git.trees import TreeEntry
from twinhook.review.tested_change import TestedChange
from twinhook.verdict.fix import FixResult
from twinhook.workspace.copies import Snapshot


def second_look(fix: TestedChange, result: FixResult) -> FixResult:
    """`result` is what the commit's own tests showed."""
    whole = fix.whole
    later = trees.changed(whole.root, fix.after.tree, whole.snapshot.tree)
    changed = {entry.path for difference in later for entry in difference.entries}
    if result.verdict == "verified":
        # Once its source has changed again, a test that no longer needs the fix may be right not to.
        witnesses = {test.candidate.file for test in result.tests if test.verdict == "caught"}
        if changed.isdisjoint(witnesses) or not changed.isdisjoint(fix.source):
            return result
        at_the_end = _with_last_tests(fix, result)
        return at_the_end if at_the_end.verdict == "rejected" else result
    if not any(whole.kinds.is_test(path) or whole.kinds.may_hold_tests(path) for path in changed):
        return result
    at_the_end = _with_last_tests(fix, result)
    return at_the_end if at_the_end.verdict == "verified" else result


def _with_last_tests(fix: TestedChange, result: FixResult) -> FixResult:
    """Take the fix out of the branch's last tree. If later work stands in the way, bring the last tests to the fix."""
    whole, files, policy = fix.whole, fix.files, result.facts.policy
    before, after = files.other, whole.snapshot
    if without_fix := _reverted(files, after.tree):
        before = _with_tests_of(files, without_fix, files.other)  # So all tests since then are candidates.
    else:
        after = Snapshot(_with_tests_of(files, files.fixed, after.tree), fix.after.head)
    try:
        return TestedChange(whole, before, after, policy.raises, expect=policy.expect).run()
    except UsageError:
        return result


def _reverted(fix: FixChange, tree: str) -> str | None:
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


def _merged(fix: FixChange, fixed: TreeEntry, last: TreeEntry, old: TreeEntry) -> TreeEntry | None:
    versions = (fixed, last, old)
    if not all(entry.is_file for entry in versions):
        return None
    blobs = trees.blobs(fix.root, (entry.id for entry in versions))
    data = Commits(fix.root).merged(*(blobs[entry.id] for entry in versions))
    return None if data is None else replace(last, id=trees.store(fix.root, data))


def _with_tests_of(fix: FixChange, tree: str, other: str) -> str:
    differences = trees.changed(fix.root, tree, other)
    removed = [each.old for each in differences if each.old and fix.is_test(each.old.path)]
    written = [each.new for each in differences if each.new and fix.is_test(each.new.path)]
    return trees.edited(fix.root, tree, removed, written)
