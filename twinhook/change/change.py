"""One change as git holds it, with the registries on both sides of it."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from twinhook.change.project import Project
from twinhook.change.registries import Registries
from twinhook.engine.private_copy import Checkout
from twinhook.engine.world import OtherCode
from twinhook.git import trees
from twinhook.git.message import Message
from twinhook.git.trees import Difference, TreeEntry
from twinhook.languages import language_of
from twinhook.languages.files import is_test_file
from twinhook.workspace.copies import Snapshot


@dataclass(frozen=True)
class CommitInChange:
    """A commit that a change is made of. It may be the one that a hook is asked about."""

    parent: str
    snapshot: Snapshot
    message: Message


@dataclass(frozen=True, eq=False)
class Change(Project):
    """The way from one tree to another: what is staged, a commit, a branch, or an agent's work."""

    root: Path
    before: Snapshot
    after: Snapshot
    registries: Registries
    commits: tuple[CommitInChange, ...] = ()
    """Those whose messages count, oldest first."""
    own_since: str | None = None
    """The tree that its own work starts from, if that is not `before`: under `git commit --amend`, or in a merge."""
    also_tests: frozenset[str] = frozenset()
    """Files that the user calls tests, whatever their names."""

    def between(self, before: str, after: Snapshot) -> "Change":
        """Give another change of this project, under the same registries."""
        if (before, after) == (self.before.tree, self.after):
            return self
        return Change(self.root, Snapshot(before, None), after, self.registries, also_tests=self.also_tests)

    @cached_property
    def own_work(self) -> "Change":
        """The change by which its tests and its code are judged."""
        return replace(self, before=Snapshot(self.own_since, None), own_since=None) if self.own_since else self

    def reverts(self, path: str) -> bool:
        """Say whether one of its commits is a revert that changes this file. A revert may take tests away."""
        reverts = (each for each in self.commits if each.message.subject.startswith(('Revert "', "revert: ")))
        return any(path in self.between(each.parent, each.snapshot).paths for each in reverts)

    @cached_property
    def reversed(self) -> "Change":
        """The way back, whose `after` is the base."""
        return Change(self.root, self.after, self.before, self.registries, also_tests=self.also_tests)

    def contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Read files as they are after the change."""
        ids, known = {path: self.entries[path].id for path in paths}, self.changed_code
        blobs = ChainMap(trees.blobs(self.root, (id for id in ids.values() if id not in known)), known)
        return {path: blobs[id] for path, id in ids.items()}

    def mentioning(self, words: Sequence[str]) -> list[str]:
        return trees.mentioning(self.root, self.after.tree, words)

    def waiver_of(self, path: str) -> str | None:
        """Give the reason in the trailer of a commit that changes this file."""
        waiving = (each for each in self.commits if each.message.waiver)
        own = (each for each in waiving if path in self.between(each.parent, each.snapshot).paths)
        return next((each.message.waiver for each in own), None)

    def with_tests(self, paths: Collection[str]) -> "Change":
        """Give this change with more files counted as tests, so that they are not put back."""
        return self if self.also_tests.issuperset(paths) else replace(self, also_tests=self.also_tests.union(paths))

    def checkout(self, side: Snapshot, outputs: tuple[str, ...] = ()) -> Checkout:
        return Checkout(side, self.registries.share, outputs)

    def is_test(self, path: str) -> bool:
        return path in self.also_tests or self.kinds.is_test(path)

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        """All files after the change."""
        return trees.entries(self.root, self.after.tree)

    @cached_property
    def differences(self) -> list[Difference]:
        return trees.changed(self.root, self.before.tree, self.after.tree)

    @cached_property
    def paths(self) -> frozenset[str]:
        """All that differ, with both names of a renamed file."""
        return frozenset(paths_of(self.differences))

    @cached_property
    def outside_tests(self) -> list[Difference]:
        """All that differs outside the tests. Inline tests stay as they are after the change."""
        found = []
        for difference in self.differences:
            old, new = (entry if entry and not self.is_test(entry.path) else None for entry in difference.sides)
            old = self._with_inline_tests(old, new)
            if (old or new) and old != new:
                found.append(Difference(old, new))
        return found

    @cached_property
    def put_back(self) -> list[Difference]:
        """What makes the old code: all that differs outside the tests by more than comments and layout."""
        return [difference for difference in self.outside_tests if not self.is_cosmetic(difference)]

    @cached_property
    def source(self) -> list[str]:
        """The source that changed by more than layout. By default it is code in the languages that have tests."""
        source = list(filter(self.kinds.is_source, paths_of(self.put_back)))
        if self.registries.fixes.source or not source:
            return source
        tested = {language_of(path) for path in self.entries if self.is_test(path) and is_test_file(path)}
        return [path for path in source if not tested or language_of(path) in tested or self.kinds.may_hold_tests(path)]

    @cached_property
    def changed_tests(self) -> list[str]:
        """The tests, helpers and data that were added, or changed by more than layout."""
        return [d.path for d in self.differences if d.new and self.is_test(d.path) and not self.is_cosmetic(d)]

    @cached_property
    def changed_code(self) -> dict[str, bytes]:
        """The content of all changed code on both sides, by the id of its blob."""
        entries = (entry for difference in self.differences for entry in difference.entries)
        return trees.blobs(self.root, (entry.id for entry in entries if entry.is_file and language_of(entry.path)))

    def line_of(self, path: str, test: str) -> int:
        """Give the line at which the body of the test with this id starts, else the first of its file."""
        file = self.test_code.get(path)
        declared = file.outline.tests if file and file.outline else ()
        named = [each for each in declared if all(name in test for name in each.names)]
        best = max(named, key=lambda each: len("".join(each.names)), default=None)
        return best.body[0] + 1 if best and best.body else 1

    def reverting(self, differences: list[Difference]) -> OtherCode:
        """Make the tree after the change, with these differences undone."""
        removed = [difference.new for difference in differences if difference.new]
        written = [difference.old for difference in differences if difference.old]
        return OtherCode(trees.edited(self.root, self.after.tree, removed, written), paths_of(differences))

    def is_cosmetic(self, difference: Difference) -> bool:
        """Say whether only comments, docstrings or layout differ."""
        old, new = difference.sides
        if not (old and new and old.is_file and (old.path, old.mode) == (new.path, new.mode)):
            return False
        language, code = language_of(new.path), self.changed_code
        return language is not None and language.same_code(new.path, code[old.id], code[new.id])

    def _with_inline_tests(self, old: TreeEntry | None, new: TreeEntry | None) -> TreeEntry | None:
        language = language_of(new.path) if new else None
        if not (old and new and language and {old.id, new.id} <= self.changed_code.keys()):
            return old
        data = language.with_tests_of(self.changed_code[old.id], self.changed_code[new.id])
        if data == self.changed_code[old.id]:
            return old
        id = trees.store(self.root, data)
        self.changed_code[id] = data
        return replace(old, id=id)


def paths_of(differences: list[Difference]) -> tuple[str, ...]:
    return tuple(sorted({entry.path for difference in differences for entry in difference.entries}))
