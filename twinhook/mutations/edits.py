"""The edits that a mutation or a neutral is made of. Paths are POSIX and relative to the project's root."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Patch:
    """Applies the unified diff in `file`."""

    file: str
    base: str = "."
    """The folder of the registry that names the patch; the patch's own paths start there."""


@dataclass(frozen=True)
class Replace:
    """Puts `new` in place of the text `old` or the regex `matching`, which must occur `count` times."""

    file: str
    new: str
    old: str | None = None
    matching: str | None = None
    count: int = 1


@dataclass(frozen=True)
class DeleteLine:
    """Deletes the `count` lines that contain a text or match a regex."""

    file: str
    containing: str | None = None
    matching: str | None = None
    count: int = 1


@dataclass(frozen=True)
class Threshold:
    """Sets one value, found by its `key` or by the first group of `pattern`."""

    file: str
    to: str
    key: str | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class Create:
    """Adds a file that does not exist."""

    file: str
    content: str


@dataclass(frozen=True)
class Remove:
    """Deletes a file, or a symlink itself."""

    file: str


@dataclass(frozen=True)
class Move:
    """Renames a file, or a symlink itself."""

    file: str
    to: str


Edit = Patch | Replace | DeleteLine | Threshold | Create | Remove | Move
