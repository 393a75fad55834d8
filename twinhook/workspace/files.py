"""Read and replace single files, whole or not at all."""

import contextlib
import errno
import functools
import hashlib
import os
import re
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from twinhook import paths
from twinhook.mutations.changes import Blob, Read, Stale
from twinhook.workspace.native import disk

LARGEST_MUTATED = 256 << 20
_NO_SUCH_FILE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


@dataclass(frozen=True)
class FileVersion:
    """Tells one version of a file from another."""

    sha256: str
    mode: int

    @classmethod
    def of_blob(cls, blob: Blob) -> "FileVersion":
        return cls(hashlib.sha256(blob.data).hexdigest(), stat.S_IFLNK if blob.is_link else disk.plain_mode(blob.mode))

    @classmethod
    def of_path(cls, path: Path) -> "FileVersion | None":
        try:
            mode = path.lstat().st_mode
        except OSError as error:
            if error.errno in _NO_SUCH_FILE:
                return None
            raise
        if stat.S_ISLNK(mode):
            return cls.of_blob(Blob(os.fsencode(os.readlink(path)), mode))
        if not stat.S_ISREG(mode):
            return cls("", mode)
        with path.open("rb") as file:
            return cls(hashlib.file_digest(file, "sha256").hexdigest(), disk.plain_mode(mode))


class Stamp(NamedTuple):
    """Changes whenever a file is written, renamed or replaced, even by the same bytes."""

    inode: int
    changed_ns: int


def stamp(path: Path) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Stamp(status.st_ino, disk.changed_ns(status))


def digest(blob: Blob | None) -> str | None:
    return FileVersion.of_blob(blob).sha256 if blob else None


def holds(path: Path, sha256: str | None) -> bool:
    """Whether a file has the content with this digest, whatever its mode. None stands for no file."""
    try:
        version = FileVersion.of_path(path)
    except OSError:
        return False
    return (version.sha256 if version else None) == sha256


def reader(root: Path) -> Read:
    return functools.partial(_read, root)


def _read(root: Path, name: str) -> Blob | None:
    path = root / name
    if not _is_inside(root, os.path.dirname(name)):
        raise Stale("missing-file", f"{name} leads out of the project")
    try:
        status = path.lstat()
        _require_spelling(path, name)
        if stat.S_ISLNK(status.st_mode):
            return Blob(os.fsencode(os.readlink(path)), status.st_mode)
        if not stat.S_ISREG(status.st_mode):
            raise Stale("missing-file", f"{name} is not a file")
        if status.st_size > LARGEST_MUTATED:
            raise Stale("missing-file", f"{name} is over the limit of {LARGEST_MUTATED >> 20} MiB")
        return Blob(path.read_bytes(), disk.plain_mode(status.st_mode))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Stale("missing-file", f"{name} cannot be read: {error.strerror}") from error


def _is_inside(root: Path, folder: str) -> bool:
    return not folder or Path(os.path.realpath(root / folder)).is_relative_to(os.path.realpath(root))


def _require_spelling(path: Path, name: str) -> None:
    """Refuse a name that finds its file only because the disk ignores case: a restore would rename the file."""
    if not os.path.lexists(path.parent / path.name.swapcase()):
        return
    entries = os.listdir(path.parent)
    if path.name not in entries:
        for entry in entries:
            if entry.casefold() == path.name.casefold():
                raise Stale("missing-file", f"{name} is spelled {entry} on the disk")


def draft_of(path: Path) -> Path:
    """Where the next version is written. The name is fixed so that a recovery can remove it."""
    return path.with_name(f".twinhook-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}")


def is_draft(name: str) -> bool:
    return re.fullmatch(r"\.twinhook-[0-9a-f]{12}", os.path.basename(name)) is not None


def write(path: Path, blob: Blob, durable: bool = False) -> None:
    def fill(draft: Path) -> None:
        if blob.is_link:
            draft.symlink_to(os.fsdecode(blob.data))
            return
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(blob.data)
        draft.chmod(stat.S_IMODE(blob.mode))

    _replace(path, fill, durable)


def copy(source: Path, path: Path, durable: bool = False) -> None:
    _replace(path, lambda draft: shutil.copy2(source, draft, follow_symlinks=False), durable)


def _replace(path: Path, fill: Callable[[Path], object], durable: bool) -> None:
    draft = draft_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileNotFoundError):
        disk.unlink(draft)
    try:
        fill(draft)
        disk.keep_owner(path, draft)
        if durable and not draft.is_symlink():
            disk.flush(draft)
        disk.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            disk.unlink(draft)
        raise


def make_folder(path: Path) -> None:
    """Make a folder, and remove whatever else has its name."""
    if not paths.is_real_folder(path):
        delete(path)
        path.mkdir()


def delete(path: Path) -> None:
    """Remove whatever is there, read-only folders too. A link is removed, never followed."""
    path = disk.long(path)
    if not paths.is_real_folder(path):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            disk.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            delete(child)
        path.rmdir()
