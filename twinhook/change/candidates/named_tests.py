"""Read what `--test` and `--base-test` name: a file, a folder, or an id as some runner prints it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from twinhook import tools
from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.change import Change
from twinhook.errors import UsageError
from twinhook.git import trees
from twinhook.languages import language_of
from twinhook.languages.files import is_test_file
from twinhook.languages.outline import Wanted
from twinhook.tools.tool import Runner

_AFTER_FILE = re.compile("::| > ")


def from_root(text: str, folder: str, change: Change) -> str:
    """Respell a file or an id that was typed in `folder`, so that its path starts at the root."""
    file = _AFTER_FILE.split(text, maxsplit=1)[0]
    path = posixpath.relpath(change.root / folder / file, change.root) if file else ""
    return path + text[len(file) :] if path in change.entries or _files_in(path, change) else text


def named(text: str, change: Change) -> list[Wanted]:
    """List the tests that a text names. Only files of the fixed tree come out, so it cannot become an option."""
    found = list(_whole_files(text, change)) or list(_by_id(text, change))[:1]
    if not found:
        raise UsageError(f"`{text}` names no test of the fixed tree. Give a file that git holds there, or a test's id.")
    return [replace(wanted, named=True) for wanted in found]


def _whole_files(text: str, change: Change) -> Iterator[Wanted]:
    is_file = text in change.entries and change.entries[text].is_file
    for path in [text] if is_file else _files_in(text, change):
        file = change.test_code.get(path)
        # Where a file is not built alone, only the names of its tests tell them from its neighbours'.
        is_built_with_others = file is not None and any(runner.builds_folders for runner in _runners(file))
        if file and file.outline and is_built_with_others:
            yield from (Wanted(path, test.names) for test in file.outline.tests)
        else:
            yield Wanted(path)


def _by_id(text: str, change: Change) -> Iterator[Wanted]:
    files = dict(change.test_code)
    path = _AFTER_FILE.split(text, maxsplit=1)[0]
    if path in change.entries and change.entries[path].is_file and language_of(path):  # It may have any name.
        id = change.entries[path].id
        files[path] = TestFile(path, trees.blobs(change.root, [id])[id])
    for runner in tools.test_runners():
        texts = {path: file.text for path, file in files.items() if file.language.name == runner.language}
        if wanted := runner.parse_id(text, texts):
            yield wanted


def _runners(file: TestFile) -> list[type[Runner]]:
    return tools.runners_for(file.language.name)


def _files_in(folder: str, change: Change) -> list[str]:
    start = "" if folder == "." else f"{folder}/"
    return [path for path in change.entries if path.startswith(start) and is_test_file(path)]
