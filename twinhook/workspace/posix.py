"""Change files on Linux and macOS."""

import contextlib
import fcntl
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from twinhook import paths


def replace(source: Path, path: Path) -> None:
    source.replace(path)


def unlink(path: Path) -> None:
    """Remove a file or a link."""
    path.unlink()


def long(path: Path) -> Path:
    """Spell an absolute path so that its length does not matter."""
    return path


def link(place: Path | str, target: Path | str) -> None:
    """Make a new link. A relative `target` starts at its folder."""
    os.symlink(target, place)


def leads_to(place: Path | str, target: Path | str) -> bool:
    """Say whether `place` is what `link` would make."""
    return paths.is_link(place) and paths.link_target(place) == str(target)


def hold(path: Path, place: Path) -> None:
    """Give a file a second name, from which it can be put back with its owner and all its other names."""
    os.link(path, place, follow_symlinks=False)


def plain_mode(mode: int) -> int:
    """Give the part of a file's mode that this system keeps."""
    return mode


def changed_ns(status: os.stat_result) -> int:
    """Give the time that moves with every write to a file."""
    return status.st_ctime_ns


def size_on_disk(status: os.stat_result) -> int:
    return status.st_blocks * 512


def keep_owner(path: Path, draft: Path) -> None:
    """Give a draft the owner of the file that it replaces."""
    with contextlib.suppress(OSError):  # Only root can give a file away.
        owner, mode = path.lstat(), draft.lstat().st_mode
        if (owner.st_uid, owner.st_gid) != (os.geteuid(), os.getegid()) and not stat.S_ISLNK(mode):
            os.chown(draft, owner.st_uid, owner.st_gid)
            draft.chmod(stat.S_IMODE(mode))


@contextlib.contextmanager
def pinned(path: Path) -> Iterator[None]:
    """Keep a file's number from passing to the file that replaces it."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        yield
    finally:
        os.close(descriptor)


def flush(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        # On macOS, fsync leaves the data in the drive's own cache.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            with contextlib.suppress(OSError):  # Not every file system has it.
                fcntl.fcntl(descriptor, full_sync)
    finally:
        os.close(descriptor)
