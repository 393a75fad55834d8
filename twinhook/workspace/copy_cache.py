"""Keep private copies in the user's cache folder: reserve one, and remove those that are old or too many.

Each project has a folder with a slot for each copy. A slot is in use while its lock is held. The cache lies outside the
project: below `.git`, jest and vitest would ignore a copy, and pytest and cargo would find the original's settings.
"""

import contextlib
import hashlib
import os
import time
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from twinhook.errors import UsageError
from twinhook.paths import is_real_folder, walk
from twinhook.workspace import files
from twinhook.workspace.native import disk

MOST_DAYS = 14
DEFAULT_MEBIBYTES = 10 << 10
_LIMIT_VARIABLE = "TWINHOOK_CACHE_MB"
_MEASURE_EVERY = 3600.0
_LONG_CALL = 10.0
"""Seconds from which a call may have built so much that its copies are measured again."""
_LEAST_TIME_TO_DELETE = 0.1
_SHARE_OF_CALL_TO_DELETE = 0.2


@dataclass(frozen=True)
class Cleaned:
    """How many copies were removed, their size, and how many stay because they are in use."""

    removed: int
    size: int
    in_use: int


def cache_folder() -> Path:
    return Path(
        os.environ.get("TWINHOOK_CACHE") or user_cache_path("twinhook", appauthor=False, opinion=False)
    ).resolve()


def size_limit() -> int:
    """Give the bytes that all copies together may take."""
    text = os.environ.get(_LIMIT_VARIABLE) or str(DEFAULT_MEBIBYTES)
    if not text.isdecimal():
        raise UsageError(f"{_LIMIT_VARIABLE} is {text!r}. Set it to a whole number of mebibytes, such as 2048.")
    return int(text) << 20


def no_copy(error: Exception) -> UsageError:
    return UsageError(
        f"Cannot make a private copy in {cache_folder()}: {error}. "
        "Mend that, or set TWINHOOK_CACHE to a writable folder with enough room and a short path."
    )


@contextlib.contextmanager
def reserve(origin: Path, kind: str) -> Iterator[Path]:
    """Lock a slot of this project that nobody else is using."""
    home = _copies() / hashlib.sha256(os.fsencode(origin)).hexdigest()[:12]
    try:
        with _layout_lock():
            home.mkdir(exist_ok=True, mode=0o700)
            (home / "origin").write_bytes(os.fsencode(origin))
            slot, lock = _free_slot(home, kind)
            os.utime(slot)  # The time of a slot is that of its last use.
    except OSError as error:
        raise no_copy(error) from error
    try:
        yield slot
    finally:
        lock.release()


def prune(just_used: Collection[Path], limit: int, call_seconds: float) -> None:
    """Remove copies of deleted projects, old ones, and the least recently used ones beyond `limit` bytes.

    Deleting stops after a small share of the call's own time, and goes on at the next call.
    """
    if not _copies().is_dir():
        return
    with contextlib.suppress(OSError, RecursionError):  # Tidying must not fail the call that does it.
        for slot in just_used:
            _note_size(slot, always=call_seconds > _LONG_CALL)
        with _layout_lock():
            total = 0
            for slot in sorted(_slots(), key=os.path.getmtime, reverse=True):
                size = _noted_size(slot)
                unwanted = slot not in just_used and (total + size > limit or _is_abandoned(slot))
                if not (unwanted and _retire(slot)):
                    total += size
        _empty_trash(time.monotonic() + max(_LEAST_TIME_TO_DELETE, _SHARE_OF_CALL_TO_DELETE * call_seconds))


def clean() -> Cleaned:
    """Remove every copy that is not in use."""
    if not _copies().is_dir():
        return Cleaned(0, 0, 0)
    try:
        with _layout_lock():
            retired = [_retire(slot) for slot in _slots()]
        size = _size(_trash())
        _empty_trash(float("inf"))
    except (OSError, RecursionError) as error:
        raise UsageError(f"Cannot remove the copies in {_copies()}: {error}. Remove that folder yourself.") from error
    return Cleaned(retired.count(True), size, retired.count(False))


def _copies() -> Path:
    return cache_folder() / "copies"


def _trash() -> Path:
    return _copies() / "trash"


def _layout_lock() -> FileLock:
    """Give the lock for adding and removing slots, so that nobody locks a slot while it is being moved away."""
    _copies().mkdir(parents=True, exist_ok=True)
    return FileLock(_copies() / "lock")


def _free_slot(home: Path, kind: str) -> tuple[Path, FileLock]:
    number = 0
    while True:
        slot = home / f"{kind}-{number}"
        slot.mkdir(exist_ok=True)
        if lock := _try_lock(slot):
            return slot, lock
        number += 1


def _try_lock(slot: Path) -> FileLock | None:
    lock = FileLock(slot / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def _slots() -> list[Path]:
    homes = [note.parent for note in _copies().glob("*/origin")]
    return [slot for home in homes for slot in home.glob("*-[0-9]*") if slot.is_dir()]


def _is_abandoned(slot: Path) -> bool:
    project = (slot.parent / "origin").read_bytes()
    return not os.path.exists(project) or time.time() - slot.stat().st_mtime > MOST_DAYS * 86_400


def _retire(slot: Path) -> bool:
    """Move a slot to the trash, unless it is in use. Call it with the layout lock held."""
    if not (lock := _try_lock(slot)):
        return False
    lock.release()
    _trash().mkdir(exist_ok=True, mode=0o700)
    slot.rename(_trash() / uuid.uuid4().hex)
    if os.listdir(slot.parent) == ["origin"]:
        files.delete(slot.parent)
    return True


def _empty_trash(deadline: float) -> None:
    """Delete from the leaves upwards, so that it can stop anywhere. Links are removed, never followed."""
    for parent, folders, names in walk(disk.long(_trash()), leaves_first=True):
        for name in (*names, *folders):
            if time.monotonic() > deadline:
                return
            with contextlib.suppress(FileNotFoundError):  # Another call may be deleting too.
                try:
                    files.delete(Path(parent, name))
                except PermissionError:
                    os.chmod(parent, 0o700)
                    files.delete(Path(parent, name))


def _note_size(slot: Path, always: bool) -> None:
    note = slot / "size"
    if always or not note.exists() or time.time() - note.stat().st_mtime > _MEASURE_EVERY:
        note.write_text(str(_size(slot)))


def _noted_size(slot: Path) -> int:
    try:
        return int((slot / "size").read_text("utf-8"))
    except (OSError, ValueError):
        return 0


def _size(folder: Path | str) -> int:
    size = 0
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(folder)):
            size += disk.size_on_disk(entry.stat(follow_symlinks=False))
            if is_real_folder(entry):
                size += _size(entry.path)
    return size
