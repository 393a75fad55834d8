"""Keep the test programs that parts were run from, for a tool that can tell by content whether one is current."""

import contextlib
import hashlib
import os
import time
from pathlib import Path

from twinhook.workspace import files
from twinhook.workspace.copy_cache import cache_folder

MOST_BYTES = 512 << 20
_MOST_SECONDS = 7 * 86_400


def folder_for(*names: object) -> Path | None:
    """Give the folder that these names have in every run. It may not exist yet. None if there is no room for it."""
    key = hashlib.sha256(os.fsencode("\0".join(map(str, names)))).hexdigest()[:16]
    folder = home() / key
    try:
        home().mkdir(parents=True, exist_ok=True, mode=0o700)
        return folder if folder.exists() or _size_after_pruning() < MOST_BYTES else None
    except OSError:
        return None


def clean() -> None:
    with contextlib.suppress(OSError):  # What stays is removed once it is old.
        files.delete(home())


def home() -> Path:
    return cache_folder() / "programs"


def _size_after_pruning() -> int:
    size = 0
    for folder in home().iterdir():
        if time.time() - folder.stat().st_mtime > _MOST_SECONDS:
            files.delete(folder)
        else:
            size += sum(program.stat().st_size for program in folder.iterdir())
    return size
