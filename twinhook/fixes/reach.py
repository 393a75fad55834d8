"""Follow a fix's changes through the test files: from data to definitions, and from one file to another."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from twinhook.fixes.files import language, named_as_test
from twinhook.fixes.languages.outline import Code, Definition, Names, Outline, module_name, reader

_ANY_FILE = r"""(?:/(?:[^"'`\n]*[*{%$][^"'`\n]*)?)?"""
"""After a folder's name: nothing, or a glob or template."""


@dataclass(eq=False)
class TestFile:
    path: str
    data: bytes
    fresh: set[Definition] = field(default_factory=set)
    """Those of its definitions that the fix added or changed."""
    touched: set[str] = field(default_factory=set)
    """The names that mean something else here since the fix."""

    @cached_property
    def outline(self) -> Outline | None:
        found = reader(self.path)
        return found.outline(self.path, self.data) if found else None

    @cached_property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def definitions(self) -> list[Definition]:
        return self.outline.definitions if self.outline else []


class Reach:
    def __init__(self, files: Mapping[str, TestFile], data: Iterable[str]) -> None:
        """`data` are the changed files that tests may read."""
        self.files = files
        self.find_class = cache(self._find_class)
        patterns = {pattern for path in data for pattern in self._mentions_of(path)}
        self._mention = re.compile("|".join(patterns)) if patterns else None

    def spread(self, changed: Iterable[str]) -> list[TestFile]:
        """Gives every file that the changes may have come to."""
        readers = (path for path, file in self.files.items() if self._mention and self._mention.search(file.text))
        reached = dict.fromkeys((*changed, *readers))
        waiting = list(reached)
        while waiting:
            file = self.files[waiting.pop()]
            stirred = self.stirred(file, [each for each in file.definitions if not each.scope])
            file.touched |= {name for each in stirred for name in each.names}
            for other, names in self._exports(file, stirred):
                if not names <= other.touched:
                    other.touched |= names
                    reached[other.path] = None
                    waiting.append(other.path)
        return [self.files[path] for path in sorted(reached)]

    def stirred(self, file: TestFile, definitions: list[Definition], touched: Iterable[str] = ()) -> list[Definition]:
        """Those of `definitions` that changed, or that use something which did."""
        known = {*file.touched, *touched}
        users: dict[str, list[Definition]] = defaultdict(list)
        for definition in definitions:
            for name in definition.code.uses:
                users[name].append(definition)
        found = [each for each in definitions if each in file.fresh or self.touches(each.code, known)]
        for definition in found:
            found += (user for name in spellings(definition) for user in users.pop(name, ()))
        return list(dict.fromkeys(found))

    def touches(self, code: Code, touched: set[str]) -> bool:
        return not code.uses.isdisjoint(touched) or bool(self._mention and any(map(self._mention.search, code.strings)))

    def _find_class(self, file: TestFile, name: str) -> tuple[TestFile, Names] | None:
        """In the file itself, or in a test file that it names."""
        named = (f for f in self.files.values() if name in f.text and self._may_import(file, f))
        homes = (home for group in ([file], named) for home in group)
        return next(((home, (name,)) for home in homes if home.outline and (name,) in home.outline.bases), None)

    def _exports(self, file: TestFile, stirred: list[Definition]) -> Iterator[tuple[TestFile, set[str]]]:
        module = module_name(file.path)
        names = {name for each in stirred for name in each.names}
        shared = {name for each in stirred if each.shared for name in each.names}
        heirs = {test.names[0] for test in file.outline.tests if test.names[1:]} if file.outline else set()
        for other in self.files.values():
            if other is file or language(other.path) != language(file.path):
                continue
            given = {name for name in shared if name in other.text} if _shares(file, other) else set()
            if self._may_import(other, file):
                wanted = {name for name in names | heirs if name in other.text}
                # An heir is only looked at. Its tests are judged one by one.
                given |= {f"{module}.{name}" if name in names else f"heir of {name}" for name in wanted}
                if names and (wanted or language(file.path) == "javascript"):
                    given |= {f"{module}.*", *(names if other.outline and module in other.outline.stars else ())}
            yield other, given

    def _may_import(self, file: TestFile, other: TestFile) -> bool:
        beside = other.path.endswith("__init__.py") and "from ." in file.text
        return beside or module_name(other.path) in file.text

    def _mentions_of(self, path: str) -> list[str]:
        """How tests speak of a data file: by its name or stem, else by the nearest folder that one of them lists."""
        *folders, name = path.split("/")
        own = [(word, "") for word in (name, name.partition(".")[0]) if word]
        above = ([(folder, _ANY_FILE)] for folder in reversed(folders) if folder not in ("test", "tests"))
        for group in (own, *above):
            patterns = {word: rf"""(?<![^/"'`]){re.escape(word)}(?={more}["'`]|{more}$)""" for word, more in group}
            texts = [file.text for file in self.files.values()]
            if used := [
                p for word, p in patterns.items() if any(word in text and re.search(p, text) for text in texts)
            ]:
                return used
        return []


def spellings(definition: Definition) -> Names:
    return (*definition.names, *(f".{name}" for name in definition.names if definition.scope))


def _shares(file: TestFile, other: TestFile) -> bool:
    """Whether `other` gets the fixtures, or in Go the names, of `file` unasked."""
    folder = posixpath.dirname(file.path)
    if language(file.path) == "go":
        return posixpath.dirname(other.path) == folder
    if posixpath.basename(file.path) == "conftest.py":
        return other.path.startswith(posixpath.join(folder, ""))
    return not named_as_test(file.path)  # It may be a plugin.
