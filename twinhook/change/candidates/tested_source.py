"""Find the source files in which a change's tests may execute something."""

import os
import posixpath
import re
from collections.abc import Collection, Sequence

from twinhook.change.change import Change
from twinhook.git import trees
from twinhook.languages import language_of
from twinhook.mutations.diff import new_lines

MOST_BYTES = 400_000
"""Of the source that the change left alone, only so much is searched for suggestions."""
_READ_AT_ONCE = 50


def changed_source(change: Change, test: str) -> dict[str, set[int]]:
    """Give the new lines of each changed source file in the language of a test file."""
    changed = (each for each in change.put_back if each.new and _is_source(change, each.new.path, test))
    sides = [(each.old if each.old and each.old.is_file else None, each.new) for each in changed if each.new]
    blobs = trees.blobs(change.root, (entry.id for pair in sides for entry in pair if entry))
    return {new.path: new_lines(blobs[old.id] if old else b"", blobs[new.id]) for old, new in sides}


def related_source(change: Change, tests: Sequence[str], known: Collection[str]) -> list[str]:
    """List other source files: those that the tests name, then those that these name, then the nearest."""
    rest = [path for path in change.entries if path not in known and _is_source(change, path, tests[0])]
    rest.sort(key=lambda path: -len(posixpath.commonpath([path, tests[0]])))
    texts = [change.test_code[test].data for test in tests]
    found: list[str] = []
    room = MOST_BYTES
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
    is_own_language = language_of(path) is language_of(test)
    return is_own_language and change.entries[path].is_file and change.kinds.is_source(path)


def _module_name(path: str) -> str:
    language = language_of(path)
    return language.module_name(path) if language else ""


def _folder_name(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))
