"""One state of a project: its files, and which of them are tests and which are source."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from twinhook.change.candidates.changed_uses import ChangedUses, TestFile
from twinhook.change.registries import Registries
from twinhook.git.trees import TreeEntry
from twinhook.languages import language_of
from twinhook.languages.files import FileKinds
from twinhook.languages.outline import DeclaredTest, Names
from twinhook.mutations.changes import Blob


class Project:
    """What the judging of tests has to know of a tree. It is the one after a change, or the work tree in an audit."""

    registries: Registries

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        """All its files."""
        raise NotImplementedError

    def contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Read files of code."""
        raise NotImplementedError

    def mentioning(self, words: Sequence[str]) -> list[str]:
        """List the files that hold one of these words."""
        raise NotImplementedError

    def waiver_of(self, path: str) -> str | None:
        """Give the reason for which all findings in a file are accepted, if there is one."""
        return None

    def blob(self, path: str) -> Blob:
        return Blob(self.contents([path])[path], int(self.entries[path].mode, 8))

    @cached_property
    def kinds(self) -> FileKinds:
        return FileKinds(self.registries.fixes.tests, self.registries.fixes.source)

    def is_test(self, path: str) -> bool:
        return self.kinds.is_test(path)

    def holds_test_code(self, path: str) -> bool:
        language = language_of(path)
        return language is not None and (language.has_inline_tests or self.is_test(path))

    @cached_property
    def test_code(self) -> dict[str, TestFile]:
        """Each file that holds tests or serves them."""
        paths = [path for path, entry in self.entries.items() if entry.is_file and self.holds_test_code(path)]
        return {path: TestFile(path, data) for path, data in self.contents(paths).items()}

    def declarations(self, path: str) -> dict[Names, tuple[TestFile, DeclaredTest]]:
        """Find where each test of a file is written: there, or in a base class. Of two with one name, the later."""
        if path not in self._declarations:
            found = self._uses.with_inherited(self.test_code[path]) if path in self.test_code else ()
            self._declarations[path] = {names: (home, test) for names, home, test in found}
        return self._declarations[path]

    @cached_property
    def _declarations(self) -> dict[str, dict[Names, tuple[TestFile, DeclaredTest]]]:
        return {}

    @cached_property
    def _uses(self) -> ChangedUses:
        return ChangedUses(self.test_code, {})
