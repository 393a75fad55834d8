"""Find the tests that a fix added or changed. Nothing is run here; the runner later says what each one is called."""

import posixpath
import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace

from twinhook.change.candidates.changed_uses import ChangedUses, TestFile, spellings
from twinhook.change.change import Change
from twinhook.git.trees import Difference
from twinhook.languages import language_of
from twinhook.languages.files import has_test_name, is_test_file, may_be_test_data, snapshot_owners
from twinhook.languages.language import among_data
from twinhook.languages.outline import DeclaredTest, Names, Outline, Wanted
from twinhook.tools.project import upwards


@dataclass(frozen=True)
class TestSide:
    """What a fix did to the tests, their helpers and their data."""

    files: Mapping[str, TestFile]
    """All the test code of the fixed tree."""
    olds: Mapping[str, TestFile | None]
    """For each test file that the fix changed, what it was."""
    deleted: tuple[TestFile, ...]
    data: Mapping[str, str | None]
    """Each changed data file, with the name of the outermost folder around it that the base lacks."""


def test_side(change: Change) -> TestSide:
    def old_file(difference: Difference) -> TestFile | None:
        code = change.changed_code.get(difference.old.id) if difference.old else None
        return TestFile(difference.path, code) if code is not None and language_of(difference.path) else None

    def is_only_layout(difference: Difference) -> bool:
        """An outline leaves out layout by itself, so only a file with none is compared."""
        return files[difference.path].outline is None and change.is_cosmetic(difference)

    changed = [each for each in change.differences if change.is_test(each.path) or change.holds_test_code(each.path)]
    files = change.test_code if changed else {}
    olds = {
        each.path: old_file(each) for each in changed if each.new and each.path in files and not is_only_layout(each)
    }
    deleted = (old_file(each) for each in changed if not each.new)
    data = list(filter(may_be_test_data, change.changed_tests))
    old_folders = {posixpath.dirname(path) for path in change.reversed.entries} if data else ()
    known = {each for folder in old_folders for each in upwards(folder)}
    return TestSide(files, olds, tuple(filter(None, deleted)), {path: _new_folder(path, known) for path in data})


def _new_folder(path: str, known: Container[str]) -> str | None:
    new = [folder for folder in upwards(posixpath.dirname(path) or ".") if folder not in known]
    return posixpath.basename(new[-1]) if new else None


def find(side: TestSide) -> list[Wanted]:
    finder = _Finder(side)
    wanted = [each for file in finder.uses.follow(side.olds) for each in finder.wanted(file)]
    wanted += _snapshots(side)
    wanted = [replace(each, expected=False) if among_data(each.file) else each for each in wanted]
    runnable = [each for each in wanted if is_test_file(each.file) or side.files[each.file].language.has_inline_tests]
    # A helper's tests usually run only in its subclasses, so it is tried only if there is nothing else.
    helpers = [each for each in wanted if not among_data(each.file) and not has_test_name(each.file)]
    return runnable or helpers or _below_shared_set_up(side)


class _Finder:
    """Compares the outlines of the test files before and after a change."""

    def __init__(self, side: TestSide) -> None:
        self._side = side
        self.uses = ChangedUses(side.files, side.data)
        olds = [old for old in (*side.olds.values(), *side.deleted) if old]
        self._before = {path: _outline(old) for path, old in side.olds.items()}
        self._tests_before = {path: _by_name(outline) for path, outline in self._before.items()}
        self._gone = {_content(test) for old in side.deleted for test in _outline(old).tests}
        for path, before in self._before.items():
            file = side.files[path]
            still = _by_name(_outline(file))
            self._gone |= {_content(test) for test in before.tests if test.names not in still}
            # A new file may hold what was moved out of another.
            sources = [before] if side.olds[path] else map(_outline, olds)
            file.changed = set(file.definitions).difference(*(outline.definitions for outline in sources))

    def wanted(self, file: TestFile) -> Iterator[Wanted]:
        changed = file.path in self._side.olds
        tests = list(self.uses.with_inherited(file))
        contexts = {scope: self._context(file, scope) for scope in {(), *(names[:-1] for names, _, _ in tests)}}
        found = [self._one(file, names, home, test, *contexts[names[:-1]]) for names, home, test in tests]
        unchanged = tuple(names for (names, _, _), each in zip(tests, found, strict=True) if not each)
        yield from (replace(each, unchanged=unchanged) for each in found if each)
        # Tests that are made as the file loads, or by a function with another name, are not in the outline.
        new = changed and self._side.olds[file.path] is None
        only_unseen = changed and not tests and (file.changed or not file.outline)
        unseen = only_unseen or (new and tests and not unchanged)
        if _may_hold_tests(file) and (contexts[()][1] or unseen):
            yield Wanted(file.path, added=new and not self._gone, expected=False)

    def _one(
        self, file: TestFile, names: Names, home: TestFile, test: DeclaredTest, members: set[str], all_of_scope: bool
    ) -> Wanted | None:
        touched = home.touched | members
        changed = home.path in self._side.olds and _content(test) not in self._gone
        olds = self._tests_before[home.path].get(test.names, []) if changed else [test]
        old = next((each for each in olds if each.code == test.code), None)
        expected = len(names) == 1 or self._is_collected(file, names[:-1])
        if old is None or all_of_scope or self.uses.touches(test.code, touched):
            return Wanted(file.path, names, added=not olds, expected=expected)
        rows, grown = [], False
        for table, was in zip(test.tables, old.tables, strict=True):
            known = set(was.rows)
            fresh = tuple(n for n, row in enumerate(table.rows) if row not in known or self.uses.touches(row, touched))
            rows += [(table.arguments, fresh)] if fresh else []
            grown |= len(table.rows) > len(was.rows)
        return Wanted(file.path, names, grown, tuple(rows), expected=expected) if rows else None

    def _context(self, file: TestFile, scope: Names) -> tuple[set[str], bool]:
        """Give the touched names that a class or suite adds to the file's, and whether its set-up is touched."""
        lineage = [*self.uses.lineage(file, scope)[:0:-1], *((file, scope[:depth]) for depth in range(len(scope) + 1))]
        members: set[str] = set()
        everything = False
        for home, level in lineage * 2:  # Twice, because a base's helper may use what a subclass defines.
            affected = self.uses.affected(home, [each for each in home.definitions if each.scope == level], members)
            bare = not file.language.members_need_receiver
            members |= {name for each in affected for name in spellings(each) if bare or name.startswith(".")}
            members |= {name for each in affected if level for name in each.names}
            everything |= any(not each.names for each in affected)
        return members, everything

    def _is_collected(self, file: TestFile, scope: Names) -> bool:
        bases = [base for home, level in self.uses.lineage(file, scope) for base in _outline(home).bases.get(level, ())]
        return file.language.is_collected(scope, bases)


def _may_hold_tests(file: TestFile) -> bool:
    """Rule out a parser's input: code that does not parse, and has neither a test's name nor its words."""
    likely = file.outline or has_test_name(file.path) or re.search(r"\b(test|it|describe)\b", file.text)
    return is_test_file(file.path) and bool(likely)


def _outline(file: TestFile | None) -> Outline:
    return (file and file.outline) or Outline()


def _by_name(outline: Outline) -> dict[Names, list[DeclaredTest]]:
    tests: dict[Names, list[DeclaredTest]] = {}
    for test in outline.tests:
        tests.setdefault(test.names, []).append(test)
    return tests


def _content(test: DeclaredTest) -> object:
    """Give what stays when a test is renamed or moved."""
    return test.code, test.tables


def _snapshots(side: TestSide) -> Iterator[Wanted]:
    """List the tests that may own a changed snapshot file."""
    for path in side.data:
        for file in filter(None, map(side.files.get, snapshot_owners(path))):
            users = (test for test in _outline(file).tests if "snapshot" in test.code.shape.lower())
            yield from (Wanted(file.path, test.names) for test in users)


def _below_shared_set_up(side: TestSide) -> list[Wanted]:
    """List the files below a changed set-up of a whole folder. They are worth running only if nothing else changed."""
    found: dict[str, None] = {}
    for file in (side.files[path] for path in side.olds):
        if file.language.sets_up_folder(file.path) and any(not each.names for each in file.changed):
            folder = posixpath.join(posixpath.dirname(file.path), "")
            below = (other for other in side.files.values() if other.path.startswith(folder))
            found |= {other.path: None for other in below if other.language is file.language}
    return [Wanted(path, expected=False) for path in found if is_test_file(path)]
