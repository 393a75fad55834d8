"""Lend empty folders outside the tree, for the reports of a run."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.workspace import files


class Scratch:
    """A folder that nothing has touched is lent again. Making one is a good part of the time of a quick script."""

    def __init__(self) -> None:
        self._spare: tuple[Path, files.Stamp | None] | None = None

    def close(self) -> None:
        if self._spare:
            _delete(self._spare[0])
        self._spare = None

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        if self._spare and not _is_untouched(*self._spare):
            self.close()
        lent, self._spare = self._spare or _new(), None
        try:
            yield lent[0]
        finally:
            self.close()
            self._spare = lent
            if not _is_untouched(*lent):
                self.close()


def _new() -> tuple[Path, files.Stamp | None]:
    try:
        folder = Path(tempfile.mkdtemp(prefix="twinhook-")).resolve()  # On macOS it lies behind a link.
    except OSError as error:
        raise UsageError(f"Cannot make a temporary folder: {error}. Free some space, or set TMPDIR.") from error
    return folder, files.stamp(folder)


def _is_untouched(folder: Path, made: files.Stamp | None) -> bool:
    try:
        return files.stamp(folder) == made and not os.listdir(folder)
    except OSError:
        return False


def _delete(folder: Path) -> None:
    # Before Python 3.11.8, TemporaryDirectory's own clean-up changes modes through links.
    with contextlib.suppress(OSError, RecursionError):
        files.delete(folder)
