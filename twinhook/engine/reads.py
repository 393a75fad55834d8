"""Say which files the result of a run rests on, from the paths that it has opened."""

import contextlib
import os
import stat
from collections.abc import Collection, Mapping
from pathlib import Path

from twinhook.engine.place import Place
from twinhook.languages import LANGUAGES
from twinhook.tools import caches
from twinhook.tools.folders import CACHES

_OF_THE_KERNEL = ("/proc/", "/sys/", "/dev/", "/run/")


def files_read(opened: Collection[str], place: Place, env: Mapping[str, str], began: float) -> frozenset[str]:
    """Give the files of the tree from its root, and others by their absolute paths.

    Caches are left out, and so is what has been written outside the tree since the run `began`.
    """
    root = f"{os.path.realpath(place.root)}/"
    folders = (*caches.cache_folders(env), *map(os.path.realpath, place.own_folders()))
    passing = (*_OF_THE_KERNEL, *(f"{folder}/" for folder in folders))
    found = set()
    for path in map(_uncompiled, opened):
        if path.startswith(root):
            is_file = os.path.isfile(path) and CACHES.isdisjoint(path.removeprefix(root).split("/"))
            found |= {path.removeprefix(root)} if is_file else set()
        elif not path.startswith(passing) and _is_lasting(path, began):
            found.add(path)
    return frozenset(found)


def version_by_time(root: Path, path: str) -> tuple[int, int] | None:
    """Give the size and time of a file that is not the project's own, such as an installed or an ignored one."""
    with contextlib.suppress(OSError):
        status = os.stat(root / path)
        return status.st_size, status.st_mtime_ns
    return None


def _uncompiled(path: str) -> str:
    return next(filter(None, (language.source_of(path) for language in LANGUAGES)), path)


def _is_lasting(path: str, began: float) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_mtime < began
