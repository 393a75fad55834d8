"""A test file as `check` sees it: tests, the definitions that they lean on, and no comment or layout."""

import posixpath
from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol, cast

from twinhook.fixes.files import language

ANY = "\0"
"""In a test's name, a part that is only known when it runs."""
Names = tuple[str, ...]


@dataclass(frozen=True)
class Code:
    shape: str
    uses: frozenset[str] = frozenset()
    """`name`; `.name` of its own class; `module.name`; or `module.*` for anything in a module."""
    strings: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Definition:
    names: Names
    """With none, it acts on every test in its scope, as a set-up does."""
    code: Code
    scope: Names = ()
    shared: bool = False
    """Other files get it without an import, as they do a fixture."""


@dataclass(frozen=True)
class Table:
    """The literal cases of a parametrised test."""

    arguments: str
    rows: tuple[Code, ...]


@dataclass(frozen=True)
class Test:
    names: Names
    """Its classes or suites, then its own."""
    code: Code
    """Without its name and its tables."""
    tables: tuple[Table, ...] = ()


@dataclass
class Outline:
    tests: list[Test] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    bases: dict[Names, Names] = field(default_factory=dict)
    """Each class, and the classes that it names as its bases."""
    stars: set[str] = field(default_factory=set)
    """Modules whose names it takes over wholesale."""


class Reader(Protocol):
    def outline(self, path: str, data: bytes) -> Outline | None:
        """None if it cannot be parsed."""

    def same_code(self, path: str, old: bytes, new: bytes) -> bool:
        """Whether only comments, docstrings and layout differ."""


def reader(path: str) -> Reader | None:
    spoken = language(path)
    return cast(Reader, import_module(f"twinhook.fixes.languages.{spoken}")) if spoken else None


def module_name(path: str) -> str:
    """The last word of an import of this file."""
    folder, name = posixpath.split(path)
    stem = name.rpartition(".")[0] if language(name) else name
    return posixpath.basename(folder) if stem in ("__init__", "index") else stem
