"""A fix as git holds it, split into the tests that stay and the files that are put back."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from twinhook.fixes.candidates import TestSide
from twinhook.fixes.changed_uses import TestFile
from twinhook.git import trees
from twinhook.git.trees import Difference, TreeEntry
from twinhook.languages import language_of
from twinhook.languages.files import FileKinds, may_be_test_data


class FixChange:
    """The way from the tree `other` to the fixed tree."""

    def __init__(self, root: Path, other: str, fixed: str, kinds: FileKinds) -> None:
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

    def keep(self, paths: Collection[str]) -> None:
        """Leave more files as the fix has them, as if they were tests."""
        self.named = {*self.named, *paths}
        for derived in ("put_back", "paths", "notes", "test_code", "changed_tests"):
            vars(self).pop(derived, None)

    def is_test(self, path: str) -> bool:
        return path in self.named or self.kinds.is_test(path)

    @cached_property
    def put_back(self) -> list[Difference]:
        """All that differs outside the tests, unless only in comments or layout. Inline tests stay as in the fix."""
        found = []
        for difference in self._differences:
            old, new = (entry if entry and not self.is_test(entry.path) else None for entry in difference.sides)
            old = self._with_inline_tests(old, new)
            if (old or new) and old != new and (self.exact or not self._is_cosmetic(old, new)):
                found.append(Difference(old, new))
        return found

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted({entry.path for difference in self.put_back for entry in difference.entries}))

    def world(self) -> str:
        """Make the tree of the other code under the fix's tests, and give its id."""
        removed = [difference.new for difference in self.put_back if difference.new]
        written = [difference.old for difference in self.put_back if difference.old]
        return trees.edited(self.root, self.fixed, removed, written)

    @cached_property
    def notes(self) -> list[str]:
        notes = [
            f"The examples inside {difference.new.path} cannot be split from the fix, so they are not judged."
            for difference in self._differences
            if difference.new and not self.is_test(difference.new.path) and self._gains_examples(difference)
        ]
        return notes if self.put_back else [*notes, "Outside the tests, nothing changed but comments and layout."]

    @cached_property
    def test_code(self) -> dict[str, TestFile]:
        """Each file of the fixed tree that holds tests or serves them."""
        code = [entry for entry in self.entries.values() if entry.is_file and self._holds_test_code(entry.path)]
        blobs = trees.blobs(self.root, (entry.id for entry in code))
        return {entry.path: TestFile(entry.path, blobs[entry.id]) for entry in code}

    @cached_property
    def changed_tests(self) -> list[str]:
        """The tests, helpers and data that the fix added or changed by more than layout."""
        changed = (d for d in self._differences if d.new and self.is_test(d.new.path))
        return [d.new.path for d in changed if d.new and not self._is_cosmetic(d.old, d.new)]

    def test_side(self) -> TestSide:
        changed = [d for d in self._differences if self.is_test(d.path) or self._holds_test_code(d.path)]
        files = self.test_code if changed else {}
        olds = {d.path: self._old_file(d) for d in changed if d.new and d.path in files and not self._is_only_layout(d)}
        deleted = (self._old_file(difference) for difference in changed if not difference.new)
        data = filter(may_be_test_data, self.changed_tests)
        return TestSide(files, olds, tuple(filter(None, deleted)), tuple(data))

    @cached_property
    def _differences(self) -> list[Difference]:
        return trees.changed(self.root, self.other, self.fixed)

    @cached_property
    def _blobs(self) -> dict[str, bytes]:
        """The content of all changed code, by its id."""
        entries = (entry for difference in self._differences for entry in difference.entries)
        return trees.blobs(self.root, (entry.id for entry in entries if entry.is_file and language_of(entry.path)))

    def _holds_test_code(self, path: str) -> bool:
        language = language_of(path)
        return language is not None and (language.has_inline_tests or self.is_test(path))

    def _old_file(self, difference: Difference) -> TestFile | None:
        old = difference.old
        if not old or old.id not in self._blobs or not language_of(difference.path):
            return None
        return TestFile(difference.path, self._blobs[old.id])

    def _with_inline_tests(self, old: TreeEntry | None, new: TreeEntry | None) -> TreeEntry | None:
        language = language_of(new.path) if new else None
        if not (old and new and language and {old.id, new.id} <= self._blobs.keys()):
            return old
        data = language.with_tests_of(self._blobs[old.id], self._blobs[new.id])
        if data == self._blobs[old.id]:
            return old
        id = trees.store(self.root, data)
        self._blobs[id] = data
        return replace(old, id=id)

    def _is_only_layout(self, difference: Difference) -> bool:
        """Pass over a cosmetic change to a file with no outline. An outline leaves out layout by itself."""
        return self.test_code[difference.path].outline is None and self._is_cosmetic(*difference.sides)

    def _is_cosmetic(self, old: TreeEntry | None, new: TreeEntry | None) -> bool:
        if not (old and new and old.is_file and (old.path, old.mode) == (new.path, new.mode)):
            return False
        language = language_of(new.path)
        return language is not None and language.same_code(new.path, self._blobs[old.id], self._blobs[new.id])

    def _gains_examples(self, difference: Difference) -> bool:
        language = language_of(difference.path)
        marks = language.example_marks if language else ()
        old, new = (self._blobs.get(entry.id, b"") if entry else b"" for entry in difference.sides)
        before, after = (sum(line.strip().startswith(marks) for line in data.splitlines()) for data in (old, new))
        return after > before
