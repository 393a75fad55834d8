"""The result of a mutation's edits: whole files, before and after."""

import stat
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

StaleReason = Literal["no-match", "ambiguous", "no-change", "missing-file"]


@dataclass(frozen=True)
class Blob:
    """A file's bytes, or a symlink's target, with its `st_mode`."""

    data: bytes
    mode: int = stat.S_IFREG | 0o644

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


@dataclass(frozen=True)
class FileChange:
    """One path in two worlds. `None` is no file."""

    path: str
    before: Blob | None
    after: Blob | None


Changes = tuple[FileChange, ...]

Read = Callable[[str], Blob | None]
"""Gives what is at a root-relative path, without following a final link. Raises `Stale` for a folder."""


class Stale(Exception):
    """An edit no longer applies. The message says which, and why."""

    def __init__(self, reason: StaleReason, message: str) -> None:
        super().__init__(message)
        self.reason: StaleReason = reason
