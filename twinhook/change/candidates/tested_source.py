"""Find the source files in which a change's tests may execute something."""

import itertools
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from twinhook.change.change import Change
from twinhook.git import trees
from twinhook.languages import language_of
from twinhook.mutations.diff import new_lines

MOST_BYTES = 250_000
"""Of the source that the change left alone, only so much is searched for suggestions."""
_BESIDE_CHANGED_SOURCE = 120_000
"""Less is needed where the change has source of its own, which its tests were written for."""
_READ_AT_ONCE = 50
_MOST_FILES = 3000

_Stretch = tuple[bytes, ...]


def new_source_lines(change: Change) -> dict[str, set[int]]:
    """Give the new lines of each changed source file whose language has suggestions."""
    code, found = change.changed_code, {}
    for old, new in (each.sides for each in change.put_back):
        if new and _is_source(change, new.path, new.path):
            found[new.path] = new_lines(code.get(old.id, b"") if old else b"", code[new.id])
    return found


def changed_source(change: Change) -> dict[str, set[int]]:
    """Give the same, less the code that has only moved to another file."""
    code, taken_out = change.changed_code, set[_Stretch]()
    for old, new in (each.sides for each in change.put_back):
        if old and old.id in code:
            gone = new_lines(code.get(new.id, b"") if new else b"", code[old.id])
            taken_out.update(stretch for _, stretch in _stretches(code[old.id], gone))
    found = new_source_lines(change)
    for path, lines in found.items():
        moved = [numbers for numbers, stretch in _stretches(change.blob(path).data, lines) if stretch in taken_out]
        lines.difference_update(*moved)
    return found


def _stretches(data: bytes, lines: Collection[int]) -> Iterator[tuple[range, _Stretch]]:
    """List each three lines in a row, of which at least two have code and all such are among the `lines`."""
    rows = [b"", *(row.rstrip() for row in data.split(b"\n")), b""]
    for number in sorted(lines):
        numbers = range(number - 1, number + 2)
        with_code = [each for each in numbers if each < len(rows) and rows[each]]
        if len(with_code) > 1 and all(each in lines for each in with_code):
            yield numbers, tuple(rows[each] for each in with_code)


def all_source(change: Change, test: str) -> list[str]:
    """List the source files in the language of a test file."""
    return list(itertools.islice((path for path in change.entries if _is_source(change, path, test)), _MOST_FILES))


def related_source(change: Change, tests: Iterable[str], known: Collection[str] = ()) -> list[str]:
    """List, for each language of these test files, more source files that they are likely to execute."""
    groups: dict[object, list[str]] = {}
    for test in dict.fromkeys(tests):
        groups.setdefault(language_of(test), []).extend([test] if test in change.test_code else [])
    return [path for group in groups.values() if group for path in _related(change, group, known)]


def first_that_fit(change: Change, paths: Collection[str]) -> list[str]:
    """Give as many of these source files as are searched for suggestions."""
    contents = change.contents(paths)
    sizes_before = itertools.accumulate((len(contents[path]) for path in paths), initial=0)
    return [path for path, before in zip(paths, sizes_before, strict=False) if before < MOST_BYTES]


def naming(tests: Iterable[str], source: Collection[str]) -> list[str]:
    """List those of the test files that have the name of one of these modules in their own."""
    names = set(filter(None, map(_module_name, source)))
    return [path for path in tests if any(name in posixpath.basename(path) for name in names)]


def _related(change: Change, tests: Sequence[str], known: Collection[str]) -> list[str]:
    """List other source files: those that the tests name, then those that these name, then the nearest."""
    rest = [path for path in change.entries if path not in known and _is_source(change, path, tests[0])]
    rest.sort(key=lambda path: -len(posixpath.commonpath([path, tests[0]])))
    texts = [change.test_code[test].data for test in tests]
    found: list[str] = []
    room = _BESIDE_CHANGED_SOURCE if any(_is_source(change, path, tests[0]) for path in known) else MOST_BYTES
    while rest and room > 0:
        words = {os.fsdecode(word) for text in texts for word in re.findall(rb"[\w-]+", text)}
        named = [path for path in rest if _module_name(path) in words or _folder_name(path) in words]
        named.sort(key=lambda path: _module_name(path) not in words)
        batch = (named or rest)[:_READ_AT_ONCE]
        blobs = trees.blobs(change.root, (change.entries[path].id for path in batch))
        texts = [blobs[change.entries[path].id] for path in batch]
        for path, text in zip(batch, texts, strict=True):
            found += [path] if room > 0 else []
            room -= len(text)
        rest = [path for path in rest if path not in batch]
    return found


def _is_source(change: Change, path: str, test: str) -> bool:
    language = language_of(path)
    is_own_language = language is not None and language.has_suggestions and language is language_of(test)
    return is_own_language and change.entries[path].is_file and change.kinds.is_source(path)


def _module_name(path: str) -> str:
    language = language_of(path)
    return language.module_name(path) if language else ""


def _folder_name(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))
