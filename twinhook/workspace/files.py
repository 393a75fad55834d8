"""Read and replace single files, whole or not at all."""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from twinhook.mutations.changes import Blob, Read, Stale

LARGEST_MUTATED = 256 << 20


@dataclass(frozen=True)
class FileVersion:
    """Tells one version of a file from another."""

    sha256: str
    mode: int

    @classmethod
    def of_blob(cls, blob: Blob) -> "FileVersion":
        return cls(hashlib.sha256(blob.data).hexdigest(), stat.S_IFLNK if blob.is_link else blob.mode)

    @classmethod
    def of_path(cls, path: Path) -> "FileVersion | None":
        try:
            mode = path.lstat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(mode):
            return cls.of_blob(Blob(os.fsencode(os.readlink(path)), mode))
        if not stat.S_ISREG(mode):
            return cls("", mode)
        with path.open("rb") as file:
            return cls(hashlib.file_digest(file, "sha256").hexdigest(), mode)


def reader(root: Path) -> Read:
    return functools.partial(_read, root)


def _read(root: Path, name: str) -> Blob | None:
    path = root / name
    if not Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(root)):
        raise Stale("missing-file", f"{name} leads out of the project")
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return Blob(os.fsencode(os.readlink(path)), status.st_mode)
        if not stat.S_ISREG(status.st_mode):
            raise Stale("missing-file", f"{name} is not a file")
        if status.st_size > LARGEST_MUTATED:
            raise Stale("missing-file", f"{name} is over the limit of {LARGEST_MUTATED >> 20} MiB")
        return Blob(path.read_bytes(), status.st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Stale("missing-file", f"{name} cannot be read: {error.strerror}") from error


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
    draft.unlink(missing_ok=True)
    try:
        fill(draft)
        with contextlib.suppress(OSError):  # Only root can give a file away.
            owner, mode = path.lstat(), draft.lstat().st_mode
            if (owner.st_uid, owner.st_gid) != (os.geteuid(), os.getegid()) and not draft.is_symlink():
                os.chown(draft, owner.st_uid, owner.st_gid)
                draft.chmod(stat.S_IMODE(mode))
        if durable and not draft.is_symlink():
            flush(draft)
        draft.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise


def make_folder(path: Path) -> None:
    """In place of whatever else is there."""
    if path.is_symlink() or not path.is_dir():
        delete(path)
        path.mkdir()


def flush(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def delete(path: Path) -> None:
    """Remove whatever is there, read-only folders too. A link is removed, never followed."""
    if path.is_symlink() or not path.is_dir():
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for child in path.iterdir():
            delete(child)
        path.rmdir()
