"""The edits that a mutation or a neutral is made of. Paths are POSIX and relative to the project's root."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Patch:
    file: str
    base: str = "."
    """The folder of the registry that names the patch; the patch's own paths start there."""


@dataclass(frozen=True)
class Replace:
    file: str
    new: str
    old: str | None = None
    matching: str | None = None
    count: int = 1


@dataclass(frozen=True)
class DeleteLine:
    file: str
    containing: str | None = None
    matching: str | None = None
    count: int = 1


@dataclass(frozen=True)
class Threshold:
    file: str
    to: str
    key: str | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class Create:
    file: str
    content: str


@dataclass(frozen=True)
class Remove:
    file: str


@dataclass(frozen=True)
class Move:
    file: str
    to: str


Edit = Patch | Replace | DeleteLine | Threshold | Create | Remove | Move
