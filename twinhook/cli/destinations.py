"""Check and write the files that reports go to. The check comes before a run, so that a typing error costs no run."""

import contextlib
import os
import tempfile
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.locate import work_tree


def check(option: str, path: Path) -> None:
    """Refuse a path that cannot be written, or that git tracks. Creates nothing."""
    try:
        require_untracked(option, path)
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


def require_untracked(option: str, path: Path) -> None:
    """Refuse a path that leads to a tracked file, also through a link or in another case."""
    real = Path(os.path.realpath(path))
    top = work_tree(real.parent)
    if top is None:
        return
    try:
        tracked = worktree.tracked(top)
    except GitError as error:
        if real.is_file():
            raise UsageError(f"{option}: cannot tell whether git tracks {path}. Name a new file. {error}") from error
        return
    name = real.relative_to(top).as_posix()
    if name in tracked or (real.is_file() and _is_one_of(real, top, tracked)):
        raise UsageError(f"{option}: git tracks {path}, and a report would overwrite it. Name another place.")


def _is_one_of(file: Path, top: Path, names: list[str]) -> bool:
    """Whether a file has one of `names` as a second name: by a hard link, or on a disk that ignores case."""
    status = file.stat()
    if status.st_nlink == 1:
        folded = file.relative_to(top).as_posix().casefold()
        names = [name for name in names if name.casefold() == folded]
    for name in names:
        with contextlib.suppress(OSError):
            if os.path.samestat(status, (top / name).lstat()):
                return True
    return False


def check_replaceable(path: Path, mark: str) -> None:
    """Refuse a file without our `mark` near its start. With `--out .`, it may be a web app's own manifest.json."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if mark.encode() not in stream.read(1 << 16):
                raise UsageError(f"--out: {path} was not written by twinhook. Move it, or name another folder.")


def write(option: str, path: Path, text: str | None) -> None:
    """Write a report, or with None remove it. It is written in place: the path may be a link, a pipe or a device."""
    try:
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise _unwritable(option, path, error) from error


def _unwritable(option: str, path: Path, error: Exception) -> UsageError:
    return UsageError(f"{option}: cannot write {path}: {getattr(error, 'strerror', error)}. Name another place.")
