"""Keep records that only save time. Trouble with one, or one of another format, is as if it were not there."""

import contextlib
import hashlib
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from twinhook.mutations.changes import Blob
from twinhook.workspace import files

T = TypeVar("T")


class CachedRecords:
    """A folder with one file for each name. The folder's name should end in the number of their format."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, name: str, kind: type[T]) -> T | None:
        with contextlib.suppress(OSError, zlib.error, msgspec.DecodeError):
            return msgspec.json.decode(zlib.decompress(self._path(name).read_bytes()), type=kind)
        return None

    def store(self, name: str, record: object) -> None:
        with contextlib.suppress(OSError, UnicodeError):
            files.write(self._path(name), Blob(zlib.compress(msgspec.json.encode(record, enc_hook=str), 1)))

    def _path(self, name: str) -> Path:
        return self._folder / hashlib.sha256(ascii(name).encode()).hexdigest()[:32]
