"""Let only one twinhook at a time change or copy a tree."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from twinhook.errors import TreeError
from twinhook.workspace.state import State

Purpose = Literal["mutating", "copying", "restoring"]
_LONGEST_BRIEF_HOLD = 120.0


@contextlib.contextmanager
def tree_lock(state: State, purpose: Purpose, patience: float = 0.05) -> Iterator[None]:
    """Hold the tree's lock. Wait for a holder that copies or restores, but only `patience` for one that mutates."""
    state.create()
    lock, note = FileLock(state.folder / "lock", thread_local=False), state.folder / "holder"
    give_up = time.monotonic() + _LONGEST_BRIEF_HOLD
    while not lock.is_locked:
        try:
            lock.acquire(timeout=patience, poll_interval=0.01)
        except Timeout:
            pid, _, doing = _read(note).partition(" ")
            if doing == "mutating" or time.monotonic() > give_up:
                raise TreeError(
                    f"Another twinhook (process {pid or 'unknown'}) is working in {state.root}. "
                    "Wait for it, or interrupt it; it restores its files when it ends."
                ) from None
        except OSError as error:
            raise TreeError(f"Cannot lock {state.folder}: {error.strerror}. Make it writable.") from error
    try:
        with contextlib.suppress(OSError):  # A full disk must not stand in the way of a restore.
            note.write_text(f"{os.getpid()} {purpose}")
        yield
    finally:
        with contextlib.suppress(OSError):  # Or the next holder would be taken for this one.
            note.unlink()
        lock.release()


def _read(note: Path) -> str:
    try:
        return note.read_text("utf-8", errors="replace")
    except OSError:
        return ""
