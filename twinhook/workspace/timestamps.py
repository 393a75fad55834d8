"""Keep caches that trust time stamps from hiding a change.

make, cargo, ruff and eslint only need every write to carry the time at which it happened. CPython and mypy compare a
file's size and whole second, so two versions of one size must never share a second.
"""

import contextlib
import os
import time
from pathlib import Path

from twinhook import paths
from twinhook.languages import language_of

_SECOND = 10**9
_FURTHEST_AHEAD = 600


class Timestamps:
    """Gives each new version of a file a time that no other version of it has had."""

    def __init__(self, after_kill: bool = False) -> None:
        """`after_kill`, nobody knows which versions have had which second, up to the latest one in sight."""
        self._unknown_until = int(time.time()) if after_kill else 0
        self._versions: dict[tuple[Path, int, int], str | None] = {}

    def remember(self, path: Path, version: str | None = None) -> None:
        """Call before replacing a file. `version` is its digest, if known."""
        if is_cached_by_second(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                self._versions.setdefault((path, status.st_size, status.st_mtime_ns // _SECOND), version)
                if self._unknown_until and status.st_mtime < time.time() + _FURTHEST_AHEAD:
                    self._unknown_until = max(self._unknown_until, int(status.st_mtime))

    def renew(self, path: Path, version: str | None = None) -> None:
        """Call after replacing or removing a file."""
        drop_bytecode(path)
        if paths.is_link(path) or not path.exists():
            return
        now, size = time.time_ns(), path.stat().st_size
        while self._taken((path, size, now // _SECOND), version):
            now += _SECOND  # It keeps its fraction, or a version of another size could get the very same time.
        try:
            os.utime(path, ns=(now, now))
        except PermissionError:  # Only the owner may choose the time.
            with contextlib.suppress(PermissionError):  # Not ours to write, so it was never changed.
                os.utime(path)
        self.remember(path, version)

    def _taken(self, slot: tuple[Path, int, int], version: str | None) -> bool:
        if slot[2] <= self._unknown_until and is_cached_by_second(slot[0].name):
            return True
        return slot in self._versions and (version is None or self._versions[slot] != version)


def drop_bytecode(source: Path) -> None:
    """Remove a file's bytecode. It may be left from an earlier run, or not be checked against its source at all."""
    language = language_of(source.name)
    for cached in language.compiled_files(source) if language else ():
        with contextlib.suppress(OSError):
            cached.unlink()


def is_cached_by_second(name: str) -> bool:
    language = language_of(name)
    return language is not None and language.is_cached_by_second(name)
