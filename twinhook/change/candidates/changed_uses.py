"""Follow a fix's changes through the test files: from data to definitions, and from one file to another."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain

from tree_sitter import Node

from twinhook.languages import language_of
from twinhook.languages.language import Language
from twinhook.languages.outline import Code, DeclaredTest, Definition, Names, Outline
from twinhook.languages.suggester import Suggester

_ANY_FILE = r"""(?:/(?:[^"'`\n]*[*{%$][^"'`\n]*)?)?"""
"""After a folder's name: nothing, or a glob or template."""
_ANY_PATH = r"""(?:/[^"'`\n]*)?"""


@dataclass(eq=False)
class TestFile:
    """Code that holds tests or serves them."""

    path: str
    data: bytes
    changed: set[Definition] = field(default_factory=set)
    """Those of its definitions that the fix added or changed."""
    touched: set[str] = field(default_factory=set)
    """The names that mean something else here since the fix."""

    @cached_property
    def language(self) -> Language:
        language = language_of(self.path)
        assert language, "only code is read as a test file"
        return language

    @cached_property
    def outline(self) -> Outline | None:
        return self.language.outline(self.path, self.data)

    @cached_property
    def tests_by_name(self) -> dict[Names, DeclaredTest]:
        return {test.names: test for test in (self.outline.tests if self.outline else ())}

    def body_of(self, test: DeclaredTest | None) -> Node | None:
        return self.suggester.body_at(test.body) if self.suggester and test and test.body else None

    def assertions_of(self, test: DeclaredTest | None) -> list[str]:
        body = self.body_of(test)
        return self.suggester.assertions(body) if self.suggester and body else []

    @cached_property
    def suggester(self) -> Suggester | None:
        return self.language.suggester(self.path, self.data)

    @cached_property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def definitions(self) -> list[Definition]:
        return self.outline.definitions if self.outline else []


class ChangedUses:
    """Works out which names mean something else in each test file since the change."""

    def __init__(self, files: Mapping[str, TestFile], data: Mapping[str, str | None]) -> None:
        """`data` are the changed files that tests may read, each with the new folder that it lies in, if any."""
        self.files = files
        self.find_class = cache(self._find_class)
        patterns = {pattern for path, folder in data.items() for pattern in self._mentions_of(path, folder)}
        self._mention = re.compile("|".join(patterns)) if patterns else None

    def follow(self, changed: Iterable[str]) -> list[TestFile]:
        """Mark the names that the changes touch in each file, and list every file that they reach."""
        readers = (path for path, file in self.files.items() if self._mention and self._mention.search(file.text))
        reached = dict.fromkeys((*changed, *readers))
        waiting = list(reached)
        while waiting:
            file = self.files[waiting.pop()]
            affected = self.affected(file, [each for each in file.definitions if not each.scope])
            file.touched |= {name for each in affected for name in each.names}
            for other, names in self._exports(file, affected):
                if not names <= other.touched:
                    other.touched |= names
                    reached[other.path] = None
                    waiting.append(other.path)
        return [self.files[path] for path in sorted(reached)]

    def affected(self, file: TestFile, definitions: list[Definition], touched: Iterable[str] = ()) -> list[Definition]:
        """List those of `definitions` that changed, or that use something which did."""
        known = {*file.touched, *touched}
        users: dict[str, list[Definition]] = defaultdict(list)
        for definition in definitions:
            for name in definition.code.uses:
                users[name].append(definition)
        found = [each for each in definitions if each in file.changed or self.touches(each.code, known)]
        for definition in found:
            found += (user for name in spellings(definition) for user in users.pop(name, ()))
        return list(dict.fromkeys(found))

    def lineage(self, file: TestFile, scope: Names) -> list[tuple[TestFile, Names]]:
        """List a class, then its bases among the test files."""
        lineage = [(file, scope)]
        for home, level in lineage:
            for base in home.outline.bases.get(level, ()) if home.outline else ():
                found = self.find_class(home, base)
                if found and found not in lineage:
                    lineage.append(found)
        return lineage

    def with_inherited(self, file: TestFile) -> Iterator[tuple[Names, TestFile, DeclaredTest]]:
        """List the tests of a file by their names there, each with the file that declares it."""
        outline = file.outline or Outline()
        yield from ((test.names, file, test) for test in outline.tests)
        taken = {test.names for test in outline.tests}
        for scope in outline.bases:
            for home, level in self.lineage(file, scope)[1:]:
                for test in home.outline.tests if home.outline else ():
                    if test.names[:-1] == level and (names := (*scope, test.names[-1])) not in taken:
                        taken.add(names)
                        yield names, home, test

    def touches(self, code: Code, touched: set[str]) -> bool:
        return not code.uses.isdisjoint(touched) or bool(self._mention and any(map(self._mention.search, code.strings)))

    @cached_property
    def _all_text(self) -> str:
        return "\n".join(file.text for file in self.files.values())

    def _find_class(self, file: TestFile, name: str) -> tuple[TestFile, Names] | None:
        """Find a class in the file itself, or in a test file that it may import."""
        imported = (other for other in self.files.values() if name in other.text and _may_import(file, other))
        for home in chain([file], imported):
            if home.outline and (name,) in home.outline.bases:
                return home, (name,)
        return None

    def _exports(self, file: TestFile, affected: list[Definition]) -> Iterator[tuple[TestFile, set[str]]]:
        """Give each other file, with the names by which it may see the `affected` definitions."""
        language, module = file.language, file.language.module_name(file.path)
        names = {name for each in affected for name in each.names}
        shared = {name for each in affected if each.shared for name in each.names}
        classes = {test.names[0] for test in file.outline.tests if test.names[1:]} if file.outline else set()
        if not shared and not language.may_import(self._all_text, file.path):  # As most test files are.
            return
        for other in self.files.values():
            if other is file or other.language is not language:
                continue
            seen = {name for name in shared if name in other.text and language.shares_names(file.path, other.path)}
            if _may_import(other, file):
                mentioned = {name for name in names | classes if name in other.text}
                # A file with a subclass is searched for changed tests; it is not a candidate as a whole.
                seen |= {f"{module}.{name}" if name in names else f"subclass of {name}" for name in mentioned}
                if names and (mentioned or language.exports_unnamed):
                    seen.add(f"{module}.*")
                    seen |= names if other.outline and module in other.outline.star_imports else set()
            yield other, seen

    def _mentions_of(self, path: str, new_folder: str | None) -> list[str]:
        """Give regexes of how tests speak of a data file: by its name or stem, else by the nearest folder.

        A sample project is full of names that many tests use, such as `README.md` or `src`. Its new folder then says
        more, or else the nearest one around that which a test names.
        """
        *folders, name = path.split("/")
        by_name = [_quoted(word, "") for word in (name, name.partition(".")[0]) if word]
        outwards = [folder for folder in reversed(folders) if folder not in ("test", "tests")]
        by_folder = ([_quoted(folder, _ANY_FILE)] for folder in outwards)
        around = outwards[outwards.index(new_folder) :] if new_folder in outwards else []
        by_new_folder = next(filter(self._users, ([_quoted(folder, _ANY_PATH)] for folder in around)), [])
        nearest = next(filter(self._users, (by_name, *by_folder)), by_new_folder)
        is_narrower = 0 < len(self._users(by_new_folder)) < len(self._users(nearest))
        return [regex for word, regex in (by_new_folder if is_narrower else nearest) if self._users([(word, regex)])]

    def _users(self, mentions: Sequence[tuple[str, str]]) -> list[TestFile]:
        files = self.files.values()
        return [
            file for file in files if any(word in file.text and re.search(regex, file.text) for word, regex in mentions)
        ]


def spellings(definition: Definition) -> Names:
    """List the forms in which `Code.uses` may hold a definition's names."""
    return (*definition.names, *(f".{name}" for name in definition.names if definition.scope))


def _quoted(word: str, rest: str) -> tuple[str, str]:
    """Give a word, with a regex of it as the last part of a path in a string."""
    return word, rf"""(?<![^/"'`]){re.escape(word)}(?={rest}["'`]|{rest}$)"""


def _may_import(file: TestFile, other: TestFile) -> bool:
    return file.language.may_import(file.text, other.path)
