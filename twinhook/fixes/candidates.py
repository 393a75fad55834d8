"""Which tests a fix added or changed. Nothing is run here; the runner later says what each one is called."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from twinhook.fixes.files import among_data, has_test_name, language, named_as_test
from twinhook.fixes.languages.outline import Names, Outline, Test
from twinhook.fixes.reach import Reach, TestFile, spellings


@dataclass(frozen=True)
class Wanted:
    """A test, or all the tests of a suite or file."""

    file: str
    names: Names = ()
    added: bool = False
    rows: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """If only some cases are wanted: the arguments of each table, and the numbers of its rows."""
    spared: tuple[Names, ...] = ()
    """Unchanged tests that a name with a wildcard would take in."""
    expected: bool = True
    """Its absence from a run is worth a word. A mixin's tests only run in its heirs."""
    named: bool = False
    """The user asked for it."""


@dataclass(frozen=True)
class TestSide:
    files: Mapping[str, TestFile]
    """All the test code of the fixed tree."""
    olds: Mapping[str, TestFile | None]
    """For each test file that the fix changed, what it was."""
    deleted: tuple[TestFile, ...]
    data: tuple[str, ...]


def find(side: TestSide) -> list[Wanted]:
    finder = _Finder(side)
    wanted = [each for file in finder.reach.spread(side.olds) for each in finder.wanted(file)]
    wanted += _snapshots(side)
    wanted = [replace(each, expected=False) if among_data(each.file) else each for each in wanted]
    # A helper may hold tests that only its heirs can run.
    helpers = [each for each in wanted if not among_data(each.file) and not has_test_name(each.file)]
    return [each for each in wanted if named_as_test(each.file)] or helpers or _under_conftest(side)


class _Finder:
    def __init__(self, side: TestSide) -> None:
        self._side = side
        self.reach = Reach(side.files, side.data)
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
            file.fresh = set(file.definitions).difference(*(outline.definitions for outline in sources))

    def wanted(self, file: TestFile) -> Iterator[Wanted]:
        outline, changed = _outline(file), file.path in self._side.olds
        tests = list(self._with_inherited(file, outline))
        contexts = {scope: self._context(file, scope) for scope in {(), *(names[:-1] for names, _, _ in tests)}}
        found = [self._one(file, names, home, test, *contexts[names[:-1]]) for names, home, test in tests]
        spared = tuple(names for (names, _, _), each in zip(tests, found, strict=True) if not each)
        yield from (replace(each, spared=spared) for each in found if each)
        # Tests that are made as the file loads, or by a function with another name, are not in the outline.
        new = changed and self._side.olds[file.path] is None
        unseen = (changed and not tests and (file.fresh or not file.outline)) or (new and tests and not spared)
        if _may_hold_tests(file) and (contexts[()][1] or unseen):
            yield Wanted(file.path, added=new and not self._gone, expected=False)

    def _one(
        self, file: TestFile, names: Names, home: TestFile, test: Test, members: set[str], all_of_scope: bool
    ) -> Wanted | None:
        touched = home.touched | members
        changed = home.path in self._side.olds and _content(test) not in self._gone
        olds = self._tests_before[home.path].get(test.names, []) if changed else [test]
        old = next((each for each in olds if each.code == test.code), None)
        expected = names[1:] == () or language(file.path) != "python" or self._is_collected(file, names[:-1])
        if old is None or all_of_scope or self.reach.touches(test.code, touched):
            return Wanted(file.path, names, added=not olds, expected=expected)
        rows, grown = [], False
        for table, was in zip(test.tables, old.tables, strict=True):
            known = set(was.rows)
            fresh = tuple(n for n, row in enumerate(table.rows) if row not in known or self.reach.touches(row, touched))
            rows += [(table.arguments, fresh)] if fresh else []
            grown |= len(table.rows) > len(was.rows)
        return Wanted(file.path, names, grown, tuple(rows), expected=expected) if rows else None

    def _context(self, file: TestFile, scope: Names) -> tuple[set[str], bool]:
        """The touched names that a class or suite adds to the file's, and whether its set-up is touched."""
        lineage = [*self._lineage(file, scope)[:0:-1], *((file, scope[:depth]) for depth in range(len(scope) + 1))]
        members: set[str] = set()
        everything = False
        for home, level in lineage * 2:  # Twice, because a base's helper may use what an heir defines.
            stirred = self.reach.stirred(home, [each for each in home.definitions if each.scope == level], members)
            bare = language(file.path) != "python"
            members |= {name for each in stirred for name in spellings(each) if bare or name.startswith(".")}
            members |= {name for each in stirred if level for name in each.names}
            everything |= any(not each.names for each in stirred)
        return members, everything

    def _lineage(self, file: TestFile, scope: Names) -> list[tuple[TestFile, Names]]:
        """A class, then its bases among the test files."""
        lineage = [(file, scope)]
        for home, level in lineage:
            for base in _outline(home).bases.get(level, ()):
                found = self.reach.find_class(home, base)
                if found and found not in lineage:
                    lineage.append(found)
        return lineage

    def _with_inherited(self, file: TestFile, outline: Outline) -> Iterator[tuple[Names, TestFile, Test]]:
        yield from ((test.names, file, test) for test in outline.tests)
        taken = {test.names for test in outline.tests}
        for scope in outline.bases:
            for home, level in self._lineage(file, scope)[1:]:
                for test in _outline(home).tests:
                    if test.names[:-1] == level and (names := (*scope, test.names[-1])) not in taken:
                        taken.add(names)
                        yield names, home, test

    def _is_collected(self, file: TestFile, scope: Names) -> bool:
        bases = (base for home, level in self._lineage(file, scope) for base in _outline(home).bases.get(level, ()))
        return scope[-1].startswith("Test") or any(base.endswith("TestCase") for base in bases)


def _may_hold_tests(file: TestFile) -> bool:
    """Code that does not parse, and has neither a test's name nor its words, is some parser's input."""
    likely = file.outline or has_test_name(file.path) or re.search(r"\b(test|it|describe)\b", file.text)
    return named_as_test(file.path) and bool(likely)


def _outline(file: TestFile | None) -> Outline:
    return (file and file.outline) or Outline()


def _by_name(outline: Outline) -> dict[Names, list[Test]]:
    tests: dict[Names, list[Test]] = {}
    for test in outline.tests:
        tests.setdefault(test.names, []).append(test)
    return tests


def _content(test: Test) -> object:
    """What stays when a test is renamed or moved."""
    return test.code, test.tables


def _snapshots(side: TestSide) -> Iterator[Wanted]:
    """No test names its snapshot file."""
    for path in side.data:
        folder, name = posixpath.split(path)
        if posixpath.basename(folder) == "__snapshots__":
            stem = posixpath.join(posixpath.dirname(folder), name.rpartition(".")[0])
            for file in filter(None, map(side.files.get, (stem, f"{stem}.py"))):
                users = (test for test in _outline(file).tests if "snapshot" in test.code.shape.lower())
                yield from (Wanted(file.path, test.names) for test in users)


def _under_conftest(side: TestSide) -> list[Wanted]:
    """An autouse fixture changes every test below it. That is only worth running when nothing else changed."""
    changed = (side.files[path] for path in side.olds if posixpath.basename(path) == "conftest.py")
    folders = tuple(f.path.removesuffix("conftest.py") for f in changed if any(not each.names for each in f.fresh))
    below = (path for path in side.files if path.startswith(folders) and language(path) == "python")
    return [Wanted(path, expected=False) for path in below if named_as_test(path)]
