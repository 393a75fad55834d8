"""Change files on Windows. `posix.py` says what each function is for."""

import _winapi
import contextlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from twinhook import paths

_PATIENCE = 5.0
"""Seconds for which a file may stay open in another program. A virus scanner or an editor soon lets go."""
_PAUSE = 0.05


def replace(source: Path, path: Path) -> None:
    _with_patience(path, lambda: source.replace(path))


def unlink(path: Path) -> None:
    _with_patience(path, path.unlink)


def _with_patience(path: Path, change: Callable[[], object]) -> None:
    """Windows refuses to remove a file that is open, or that is marked as read-only."""
    give_up = time.monotonic() + _PATIENCE
    with _writable(path):
        while True:
            try:
                change()
                return
            except PermissionError as error:
                if time.monotonic() > give_up or paths.is_real_folder(path):
                    raise PermissionError(error.errno, "another program has it open", str(path)) from error
                time.sleep(_PAUSE)


@contextlib.contextmanager
def _writable(path: Path) -> Iterator[None]:
    """Take a file's read-only mark away, for as long as it is the same file."""
    before = path.stat() if _is_read_only(path) else None
    if before:
        path.chmod(stat.S_IWRITE)
    try:
        yield
    finally:
        if before and path.exists() and os.path.samestat(before, path.stat()):
            path.chmod(stat.S_IREAD)


def _is_read_only(path: Path) -> bool:
    return os.path.isfile(path) and not paths.is_link(path) and not os.access(path, os.W_OK)


def long(path: Path) -> Path:
    whole = os.path.abspath(path)
    return Path(f"\\\\?\\{whole}") if whole[1] == ":" else path


def link(place: Path | str, target: Path | str) -> None:
    """A symbolic link needs a right that users lack. A junction does not, but leads only to a local folder."""
    source = _absolute(place, target)
    if os.path.isfile(source):
        shutil.copy2(source, place)
    elif os.path.isdir(source):
        with contextlib.suppress(OSError):
            _winapi.CreateJunction(source, str(place))
        if not paths.is_link(place):
            shutil.copytree(long(Path(source)), long(Path(place)), dirs_exist_ok=True, ignore_dangling_symlinks=True)


def leads_to(place: Path | str, target: Path | str) -> bool:
    return paths.is_link(place) and Path(paths.link_target(place)) == Path(_absolute(place, target))


def _absolute(place: Path | str, target: Path | str) -> str:
    return os.path.abspath(os.path.join(os.path.dirname(place), target))


def hold(path: Path, place: Path) -> None:
    """All names of a file share its read-only mark, which has to go before the file can be replaced."""
    if not (_is_read_only(path) or paths.is_link(path)):
        os.link(path, place)


def plain_mode(mode: int) -> int:
    """A file can only be writable or not. Python makes up the rest from its name."""
    return stat.S_IFREG | (0o644 if mode & stat.S_IWRITE else 0o444) if stat.S_ISREG(mode) else mode


def changed_ns(status: os.stat_result) -> int:
    """`st_ctime` is the time at which a file was made."""
    return status.st_mtime_ns


def size_on_disk(status: os.stat_result) -> int:
    return status.st_size


def keep_owner(path: Path, draft: Path) -> None:
    """A new file gets its rights from its folder."""


def pinned(path: Path) -> contextlib.AbstractContextManager[None]:
    """NTFS never gives a number twice, and an open file would stand in the user's way."""
    return contextlib.nullcontext()


def flush(path: Path) -> None:
    """A folder cannot be flushed. NTFS keeps a journal of its names."""
    if not path.is_dir():
        with _writable(path), path.open("r+b") as file:
            os.fsync(file.fileno())
