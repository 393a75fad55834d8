"""Keep what a restore takes out of a control's `outputs`: nothing tells the control's writes from the user's."""

import contextlib
import os
import shutil
import time
from collections import Counter
from pathlib import Path

from twinhook import globs
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.workspace.files import FileVersion
from twinhook.workspace.state import State

MOST_BYTES = 1 << 30
LONGEST_KEPT = 30 * 24 * 3600
"""Seconds for which a file that may be the user's stays, however little room there is."""
_REBUILT = 3
"""So many versions of one file show that the control writes it: a baseline's, and two mutants'."""
_BYTES_PER_ENTRY = 8192
"""What a small file and its folder take on the disk."""


def keep(state: State, path: Path, name: str) -> bool:
    """Move a file to `displaced/NAME/DIGEST`, so that equal versions are stored once. False if it has no content."""
    version = FileVersion.of_path(path)
    if version is None or not version.sha256:
        return False
    state.displaced.mkdir(mode=0o700, parents=True, exist_ok=True)
    place = state.displaced / name / version.sha256[:16]
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    shutil.move(path, place)
    return True


def prune(state: State, most_bytes: int = MOST_BYTES, longest: float = LONGEST_KEPT) -> None:
    """Bound the room that builds take. Only versions of files that git ignores go, the largest first.

    A file that is written anew in world after world is a build. One that was written once may be the user's.
    """
    with contextlib.suppress(OSError, GitError):
        stored = globs.files_under(state.displaced, state.displaced)
        statuses = {name: (state.displaced / name).lstat() for name in stored}
        excess = sum(status.st_size + _BYTES_PER_ENTRY for status in statuses.values()) - most_bytes
        if excess <= 0:
            return
        versions = Counter(map(os.path.dirname, stored))
        ignored = worktree.ignored_among(state.root, set(versions))
        rebuilt = {name for name in stored if versions[os.path.dirname(name)] >= _REBUILT}
        old = {name for name in stored if time.time() - statuses[name].st_ctime >= longest}
        builds = [name for name in rebuilt | old if os.path.dirname(name) in ignored]
        for name in sorted(builds, key=lambda name: (-statuses[name].st_size, statuses[name].st_mtime)):
            if excess <= 0:
                return
            (state.displaced / name).unlink()
            excess -= statuses[name].st_size + _BYTES_PER_ENTRY
            with contextlib.suppress(OSError):  # It holds other versions.
                (state.displaced / name).parent.rmdir()
