"""What twinhook has to know of a language. `Language` is the core, and each other class is one optional ability."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from twinhook.languages.accident import AccidentLine, QuoteReader, TracebackReader
from twinhook.languages.outline import ABSTRACT, DeclaredTest, Names, NeverRun, Outline
from twinhook.languages.syntax import Grammar

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_OFTEN_DATA = r"(?:^|/)_*(?:fixtures?|(?:test[-_])?data|samples?|examples?|snapshots|mocks|inputs?)_*/"


def among_data(path: str) -> bool:
    """Say whether a file is in a folder whose name often, but not always, means test data."""
    return re.search(_OFTEN_DATA, path) is not None


class ProjectLayout:
    """Tells the role of a file that is neither source nor a test, and where a project starts."""

    support_names: ClassVar[tuple[str, ...]] = ()
    """Regexes of the names of files that serve tests wherever they lie."""
    tooling_names: ClassVar[tuple[str, ...]] = ()
    """Regexes of the names of files that build or configure the project, and so are not its source."""
    project_files: ClassVar[tuple[str, ...]] = ()
    """A folder that holds one of these is the top of a project, where its tests are started."""


class RunsScripts:
    """Knows how a file of the language is run as a script."""

    interpreter: ClassVar[str | None] = None
    """The program that runs one of its files as a script."""
    only_scripts: ClassVar[bool] = False
    """Its files are scripts, and rarely the modules of a program."""
    never_run: ClassVar[str] = "LINE"
    """Where to put a LINE that a check forbids, if running that could do harm."""
    start_statement: ClassVar[str] = ""
    """One line that starts the shell script at PATH, with this file's own path as its argument."""
    preamble: ClassVar[str] = "(?!)"
    """A regex of the statements that have to stay first in a file."""


class ReadsTests:
    """Finds the tests that a change adds from their source. Without an `outline`, they are found by comparing runs."""

    members_need_receiver: ClassVar[bool] = False
    """A test reaches what its class defines through `self`, and not by the bare name."""
    collection_settings: ClassVar[tuple[str, ...]] = ()
    """Without one of these words in a project, its runners find tests only in files with the usual names."""
    exports_unnamed: ClassVar[bool] = False
    """A file can use what another exports without spelling its name."""

    @property
    def reads_tests(self) -> bool:
        return type(self).outline is not ReadsTests.outline

    def outline(self, path: str, data: bytes) -> Outline | None:
        """Read a file's tests without running it. Gives None if they cannot be read from source."""
        return None

    def is_collected(self, suite: Names, bases: Sequence[str]) -> bool:
        """Say whether a runner runs the tests of a suite, which a mixin only lends to its subclasses."""
        return ABSTRACT not in bases[:1]

    def why_never_run(self, test: DeclaredTest, outline: Outline, data: bytes) -> NeverRun | None:
        """Say why a runner would not run the body of a test that the outline holds, if it would not."""
        return None

    def with_added_names(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        """Give the `old` file with the top-level definitions that the `new` one only adds, and their names."""
        return old, set()

    def with_exports_of(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        """Export the private definitions of the `old` file that the `new` one exports. Gives their names too."""
        return old, set()

    def module_name(self, path: str) -> str:
        """Give the last word of an import of this file."""
        return posixpath.splitext(posixpath.basename(path))[0]

    def may_import(self, text: str, other: str) -> bool:
        """Say whether code with this text may import the file `other`."""
        return self.module_name(other) in text

    def shares_names(self, path: str, other: str) -> bool:
        """Say whether `other` gets the shared definitions of `path` without importing it."""
        return False

    def sets_up_folder(self, path: str) -> bool:
        """Say whether this file's set-up code runs for every test below its folder."""
        return False


class InlineTests:
    """Separates tests from the code that they test, where both stand in one file."""

    example_marks: ClassVar[tuple[bytes, ...]] = ()
    """How a line starts that begins a test which cannot be split from the source, such as a doctest."""

    @property
    def has_inline_tests(self) -> bool:
        return type(self).inline_tests is not InlineTests.inline_tests

    def with_tests_of(self, code: bytes, tested: bytes) -> bytes:
        """Give the file `code`, with the inline tests of the version `tested` in place of its own."""
        return code

    def inline_tests(self, data: bytes) -> bytes:
        """Give the test code that stands inside a source file."""
        return b""


class ReadsCrashes:
    """Recognises a crash in a script's output, and can cause one to see what the script then prints."""

    missing_name_errors: ClassVar[frozenset[str]] = frozenset()
    """The exceptions that code raises when it uses a name or a module that does not exist."""
    lacks_name: ClassVar[str] = "(?!)"
    """A regex of the messages of exceptions which say that a name, a member or an argument does not exist."""
    ignores_extra_arguments: ClassVar[bool] = False
    """A call with more arguments than its function takes is no error."""
    relayed_crash: ClassVar[str] = "(?!)"
    """A regex of what an assertion's message holds if it only passes on that a program of the project has crashed."""
    accident_lines: ClassVar[tuple[AccidentLine, ...]] = ()
    traceback_reader: ClassVar[type[TracebackReader]] = TracebackReader
    quote_reader: ClassVar[type[QuoteReader]] = QuoteReader
    throw_statement: ClassVar[str] = ""
    """One line that throws an exception whose message is NAME if ARMED is 1, and does nothing if it is 0."""
    throw_in_expression: ClassVar[str] = ""
    """What to write for a function's BODY that is one expression, so that the statement THROW runs before it."""

    def ways_to_throw(self, path: str) -> tuple[str, str]:
        """Give those two for one file."""
        return self.throw_statement, self.throw_in_expression


class CachesBytecode:
    """Names the caches through which an interpreter might run an old version of a file."""

    def is_cached_by_second(self, path: str) -> bool:
        """Say whether a cache takes two versions of this file for one if they share their size and second."""
        return False

    def compiled_files(self, source: Path) -> list[Path]:
        """List what an interpreter has cached of a file, and might run in its place."""
        return []

    def source_of(self, compiled: str) -> str | None:
        """Give the file from which one of those was compiled, or None for any other path."""
        return None


class Language(ProjectLayout, RunsScripts, ReadsTests, InlineTests, ReadsCrashes, CachesBytecode):
    """Tells a language's source from its tests, and a change of code from one of layout. It needs four attributes."""

    name: ClassVar[str]
    endings: ClassVar[tuple[str, ...]]
    grammar: ClassVar[Grammar]
    test_names: ClassVar[str]
    """A regex of the usual names of the files that hold tests."""

    def has_test_name(self, path: str) -> bool:
        return re.fullmatch(self.test_names, posixpath.basename(path)) is not None

    def is_test_file(self, path: str) -> bool:
        """Say whether a runner would look for tests in this file by default."""
        return self.has_test_name(path)

    def grammar_for(self, path: str) -> Grammar:
        return self.grammar

    def same_code(self, path: str, old: bytes, new: bytes) -> bool:
        """Say whether two versions of a file differ in comments and layout alone."""
        return self.grammar_for(path).same_code(old, new)

    @property
    def has_suggestions(self) -> bool:
        return type(self).suggester is not Language.suggester

    def suggester(self, path: str, data: bytes) -> "Suggester | None":
        """Give what derives small defects from a file, if the language has that."""
        return None
