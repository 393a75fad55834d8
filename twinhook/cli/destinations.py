"""The files that reports go to. They are tried before a run, so that an hour's work is not lost to a typing error."""

import os
import tempfile
from pathlib import Path

from twinhook.errors import UsageError


def check(option: str, path: Path) -> None:
    """Creates nothing."""
    try:
        if path.is_dir():
            raise UsageError(f"{option}: {path} is a folder. Name a file.")
        if path.exists():
            if not os.access(path, os.W_OK):
                raise UsageError(f"{option}: {path} is read-only. Name another place.")
            return
        folder = next(folder for folder in path.resolve().parents if folder.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError) as error:
        raise _unwritable(option, path, error) from error


def check_replaceable(path: Path, mark: str) -> None:
    """`--out .` must not cost a web app its own manifest.json. Each file of ours has a `mark` near its start."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if mark.encode() not in stream.read(1 << 16):
                raise UsageError(f"--out: {path} was not written by twinhook. Move it, or name another folder.")


def write(option: str, path: Path, text: str | None) -> None:
    """In place, since the path may be a link, a pipe or a device. None removes the file."""
    try:
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise _unwritable(option, path, error) from error


def _unwritable(option: str, path: Path, error: Exception) -> UsageError:
    return UsageError(f"{option}: cannot write {path}: {getattr(error, 'strerror', error)}. Name another place.")
