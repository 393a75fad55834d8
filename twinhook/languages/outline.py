"""A test file without its comments and layout: its tests, and the definitions that they use."""

from dataclasses import dataclass, field
from typing import Literal

ANY = "\0"
"""In a test's name, a part that is only known when it runs."""
ABSTRACT = "\0abstract"
"""It stands first among the bases of a class that only lends its tests to others."""
Names = tuple[str, ...]
NeverRun = Literal["hidden", "coroutine", "class-name", "file-name", "not-a-test"]
"""Why nothing runs a function that is written as a test."""


@dataclass(frozen=True)
class Code:
    """A piece of code, in a form that can be compared."""

    shape: str
    uses: frozenset[str] = frozenset()
    """`name`; `.name` of its own class; `module.name`; or `module.*` for anything in a module."""
    strings: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Definition:
    """Code of a test file that is not a test: a helper, a fixture, a constant, an import."""

    names: Names
    """With none, it acts on every test in its scope, as a set-up does."""
    code: Code
    scope: Names = ()
    shared: bool = False
    """Other files get it without an import, as they do a fixture."""


@dataclass(frozen=True)
class CaseTable:
    """The literal cases of a parametrised test."""

    arguments: str
    rows: tuple[Code, ...]


@dataclass(frozen=True)
class DeclaredTest:
    """One test as its source declares it. A runner may make many cases of it."""

    names: Names
    """Its classes or suites, then its own."""
    code: Code
    """Without its name and its tables."""
    tables: tuple[CaseTable, ...] = ()
    body: tuple[int, int] | None = field(default=None, compare=False)
    """The row and column at which the body of its function starts."""


@dataclass
class Outline:
    """The tests of one file, and the code that they use."""

    tests: list[DeclaredTest] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    bases: dict[Names, Names] = field(default_factory=dict)
    """Each class, and the classes that it names as its bases."""
    star_imports: set[str] = field(default_factory=set)
    """The modules from which it imports every name."""


@dataclass(frozen=True)
class Wanted:
    """Tests to run, named by their source because no runner has named them yet: one test, a suite or a file."""

    file: str
    names: Names = ()
    added: bool = False
    rows: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """If only some cases are wanted: the arguments of each table, and the numbers of its rows."""
    unchanged: tuple[Names, ...] = ()
    """Tests of the same file that are not wanted, although a name with a wildcard would match them."""
    expected: bool = True
    """Report it if the runner does not run it. False for a mixin's tests, which run only in its subclasses."""
    named: bool = False
    """The user asked for it."""
    case: Names = ()
    """The one case or subtest that the user asked for."""
