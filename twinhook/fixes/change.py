"""A fix as git holds it, split into the tests that stay and the files that are put back."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from twinhook.fixes.candidates import TestSide
from twinhook.fixes.files import Kinds, language, named_as_test
from twinhook.fixes.languages.outline import reader
from twinhook.fixes.reach import TestFile
from twinhook.git import trees
from twinhook.git.trees import Difference, TreeEntry


class FixChange:
    """From the tree `other` to the fixed tree."""

    def __init__(self, root: Path, other: str, fixed: str, kinds: Kinds) -> None:
        self.root = root
        self.other = other
        self.fixed = fixed
        self.kinds = kinds
        self.named: Collection[str] = ()
        """Files that the user calls tests, whatever their names."""
        self.exact = False
        """Also put back comments and layout, as a neutral needs."""

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        return trees.entries(self.root, self.fixed)

    def is_test(self, path: str) -> bool:
        return path in self.named or self.kinds.is_test(path)

    @cached_property
    def put_back(self) -> list[Difference]:
        """All that differs outside the tests, unless only in comments, docstrings or layout."""
        sides = ([e if e and not self.is_test(e.path) else None for e in (d.old, d.new)] for d in self._differences)
        return [
            Difference(old, new) for old, new in sides if (old or new) and (self.exact or not self._cosmetic(old, new))
        ]

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted({entry.path for difference in self.put_back for entry in difference.entries}))

    def world(self) -> str:
        """The tree of the other code under the fix's tests."""
        removed = [difference.new for difference in self.put_back if difference.new]
        return trees.edited(self.root, self.fixed, removed, [d.old for d in self.put_back if d.old])

    @cached_property
    def notes(self) -> list[str]:
        notes = [
            f"The tests inside {difference.new.path} cannot be split from the fix, so they are not judged."
            for difference in self._differences
            if difference.new and not self.is_test(difference.new.path) and self._holds_new_tests(difference)
        ]
        return notes if self.put_back else [*notes, "Outside the tests, nothing changed but comments and layout."]

    @cached_property
    def test_code(self) -> dict[str, TestFile]:
        code = [e for e in self.entries.values() if language(e.path) and e.is_file and self.is_test(e.path)]
        blobs = trees.blobs(self.root, (entry.id for entry in code))
        return {entry.path: TestFile(entry.path, blobs[entry.id]) for entry in code}

    def test_side(self) -> TestSide:
        changed = [d for d in self._differences if self.is_test(d.entries[-1].path)]
        files = self.test_code if changed else {}
        olds = {d.new.path: self._old_file(d) for d in changed if d.new and d.new.path in files}
        deleted = (self._old_file(difference) for difference in changed if not difference.new)
        data = [d.new.path for d in changed if d.new and not self._cosmetic(d.old, d.new) and _may_be_data(d.new.path)]
        return TestSide(files, olds, tuple(filter(None, deleted)), tuple(data))

    @cached_property
    def foreign_tests(self) -> list[str]:
        """Changed tests in a language whose tests cannot be picked out."""
        news = (difference.new.path for difference in self._differences if difference.new)
        return [path for path in news if self.is_test(path) and path.endswith(_OTHER_LANGUAGES)]

    @cached_property
    def _differences(self) -> list[Difference]:
        return trees.changed(self.root, self.other, self.fixed)

    @cached_property
    def _blobs(self) -> dict[str, bytes]:
        entries = (entry for difference in self._differences for entry in difference.entries)
        return trees.blobs(self.root, (e.id for e in entries if e.is_file and (language(e.path) or _is_rust(e))))

    def _old_file(self, difference: Difference) -> TestFile | None:
        old = difference.old
        if not old or old.id not in self._blobs:
            return None
        return TestFile(difference.entries[-1].path, self._blobs[old.id])

    def _cosmetic(self, old: TreeEntry | None, new: TreeEntry | None) -> bool:
        if not (old and new and old.is_file and (old.path, old.mode) == (new.path, new.mode)):
            return False
        found = reader(new.path)
        return bool(found and found.same_code(new.path, self._blobs[old.id], self._blobs[new.id]))

    def _holds_new_tests(self, difference: Difference) -> bool:
        marks = (b"#[test]", b"/// ```") if _is_rust(difference.entries[-1]) else (b">>> ", b"import.meta.vitest")
        old, new = (self._blobs.get(entry.id, b"") if entry else b"" for entry in (difference.old, difference.new))
        before, after = ([line.strip() for line in data.splitlines()] for data in (old, new))
        return sum(line.startswith(marks) for line in after) > sum(line.startswith(marks) for line in before)


_OTHER_LANGUAGES = (".rs", ".java", ".kt", ".rb", ".php", ".c", ".cc", ".cpp", ".cs", ".swift", ".sh", ".bats")


def _is_rust(entry: TreeEntry) -> bool:
    return entry.path.endswith(".rs")


def _may_be_data(path: str) -> bool:
    """A formatter's or a linter's test data is code, in a folder of its own."""
    return not language(path) or not (named_as_test(path) or path.endswith(("conftest.py", "__init__.py")))
