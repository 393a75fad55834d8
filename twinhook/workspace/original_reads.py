"""Notice when the user's own version of a changed file is opened while a private copy runs.

There are many routes out of a copy: an editable install, a path alias, a subprocess with an environment of its own.
All of them end in opening the original, and Linux reports that to whoever watches the file. It does not say who opened
it, so this is only the cheap sign that a traced run is worth its time.
"""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from twinhook.languages import language_of

FileId = tuple[int, int]
"""A file's device and inode."""
_MOST_WATCHED = 2000


class OriginalReads:
    """Watches for one world at a time. Where the system cannot, it notices nothing."""

    def __init__(self, trees: Sequence[Path]) -> None:
        """`trees` are the checkouts that hold originals."""
        self._trees = trees
        self._watcher: Any = None

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    @contextlib.contextmanager
    def watching(self, names: Sequence[str]) -> Iterator[dict[FileId, str]]:
        """Gives a table, which at the end holds each original that was opened meanwhile, with its path."""
        opened: dict[FileId, str] = {}
        watched = self._watch(names[:_MOST_WATCHED]) if names and sys.platform == "linux" else {}
        try:
            yield opened
        finally:
            if watched:
                # An event for a watch of an earlier world has a number that is not in `watched`.
                numbers = {event.wd for event in self._watcher.read(timeout=0) if event.mask & self._opens}
                opened.update(file for number, file in watched.items() if number in numbers)
            for number in watched:
                with contextlib.suppress(OSError):  # The watch went with its file.
                    self._watcher.rm_watch(number)

    def _watch(self, names: Iterable[str]) -> dict[int, tuple[FileId, str]]:
        from inotify_simple import INotify, flags  # type: ignore[import-untyped]

        self._opens = flags.OPEN
        watched = {}
        with contextlib.suppress(OSError):  # The user may have no watchers left.
            self._watcher = self._watcher or INotify()
            for original in (tree / name for name in names for tree in self._trees):
                language = language_of(original.name)
                # An interpreter that finds a compiled file up to date never opens the source.
                for file in (original, *(language.compiled_files(original) if language else ())):
                    with contextlib.suppress(OSError):
                        status = file.stat()
                        number = self._watcher.add_watch(file, flags.OPEN)
                        watched[number] = (status.st_dev, status.st_ino), str(original)
        return watched
