"""A defect that `suggest` may try, and the files in which it looks for places."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from twinhook.engine.trace import LARGEST_FILE
from twinhook.mutations.changes import Blob, Changes, FileChange, Read, Stale
from twinhook.mutations.edits import Replace
from twinhook.mutations.matching import replace as replaced

T = TypeVar("T")

FILE_END = r"\Z"
"""An edit that matches this stays in step with its file, whatever else is written there."""


@dataclass(frozen=True)
class Idea:
    """A defect that has not been tried yet."""

    name: str
    """Words for its id."""
    why: str
    changes: Changes
    appended: str | None = None
    """Its one change is this text at the end of a file."""
    rule: str | None = None
    """The linter's rule that has to find it."""
    is_guess: bool = False
    """Nothing says that the control should see it, so it is no gap if it survives."""


@dataclass(frozen=True)
class TextFile:
    """A file of the project, with ways to add text to it."""

    path: str
    blob: Blob

    def holding(self, data: bytes) -> Changes:
        return (FileChange(self.path, self.blob, replace(self.blob, data=data)),)

    def on_a_new_line(self, text: str) -> str:
        return text if self.blob.data[-1:] in (b"", b"\n") else f"\n{text}"

    def appending(self, text: str) -> Changes:
        """Add lines at the end, with the file's own line ends."""
        return self.holding(replaced(Replace(self.path, self.on_a_new_line(text), matching=FILE_END), self.blob.data))


def text_files(paths: Iterable[str], read: Read) -> Iterator[TextFile]:
    """Pass over what is missing, empty, no text, or so large that it must be generated."""
    for path in paths:
        try:
            blob = read(path)
        except Stale:
            continue
        if blob and not blob.is_link and 0 < len(blob.data) <= LARGEST_FILE and b"\0" not in blob.data:
            yield TextFile(path, blob)


def in_turns(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Take the first of each group, then the second of each. No item is made before it is asked for."""
    waiting = [iter(group) for group in groups]
    while waiting:
        group = waiting.pop(0)
        for item in group:
            waiting.append(group)
            yield item
            break


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def of_each_kind(files: Sequence[TextFile]) -> Iterator[TextFile]:
    """Put files in an order whose start has one of each top folder and ending, and each a file of middling size."""
    kinds = grouped(files, lambda file: (top_folder(file.path), posixpath.splitext(file.path)[1]))
    by_size = (sorted(kind, key=lambda file: len(file.blob.data)) for kind in sorted(kinds, key=len, reverse=True))
    # The smallest files are often stubs and the largest generated, and checks leave both out.
    return in_turns([*kind[len(kind) // 2 :], *reversed(kind[: len(kind) // 2])] for kind in by_size)


def top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else "."
