"""One module a language: its files, its tests, and the changes that are only layout."""

import functools
import posixpath
import re

from twinhook import plugins
from twinhook.languages.c import C
from twinhook.languages.go import Go
from twinhook.languages.java import Java
from twinhook.languages.javascript import JavaScript
from twinhook.languages.language import Language
from twinhook.languages.php import Php
from twinhook.languages.python import Python
from twinhook.languages.ruby import Ruby
from twinhook.languages.rust import Rust
from twinhook.languages.shell import SHELLS, Shell

LANGUAGES: tuple[Language, ...]
"""twinhook's own, and then those of plug-ins."""


def __getattr__(name: str) -> object:
    """Make `LANGUAGES` on demand. A plug-in imports this package, so importing it must not load plug-ins."""
    if name != "LANGUAGES":
        raise AttributeError(name)
    return _languages()


@functools.cache
def _languages() -> tuple[Language, ...]:
    found = [Python(), JavaScript(), Go(), Rust(), Java(), Ruby(), Php(), C(), Shell()]
    for point in plugins.entry_points("twinhook.languages"):
        with plugins.loading(point):
            found.append(_checked(point.load(), found))
    return tuple(found)


def _checked(kind: object, known: list[Language]) -> Language:
    """Refuse a plug-in's language now, if it would fail later where nothing could say whose it is."""
    if not (isinstance(kind, type) and issubclass(kind, Language)):
        raise TypeError("it must be a subclass of Language")
    if not kind.endings or not all(re.fullmatch(r"\.[^./]+", ending) for ending in kind.endings):
        raise TypeError('`endings` must be a tuple such as (".ex", ".exs")')
    if taken := {kind.name, *kind.endings} & {word for other in known for word in (other.name, *other.endings)}:
        raise ValueError(f"{min(taken)!r} belongs to another language")
    for pattern in (kind.test_names, *kind.support_names, *kind.tooling_names):
        re.compile(f"(?:{pattern})")
    kind.grammar.tree(b"")  # This imports the grammar's package.
    return kind()


@functools.cache
def _by_ending() -> dict[str, Language]:
    return {ending: language for language in _languages() for ending in language.endings}


def language_of(path: str) -> Language | None:
    """Tell a file's language by the ending of its name."""
    return _by_ending().get(posixpath.splitext(path)[1])


def language_of_script(path: str, data: bytes) -> Language | None:
    """Tell a file's language by the ending of its name, or else by the interpreter that its first line names."""
    first_line = data[:200].decode(errors="replace").partition("\n")[0]
    programs = re.findall(r"[a-z]+", first_line) if first_line.startswith("#!") else []
    named = (each for each in _languages() if each.interpreter and each.interpreter.rstrip("3") in programs)
    return language_of(path) or (language_named("shell") if set(programs) & set(SHELLS) else next(named, None))


def language_named(name: str) -> Language:
    return next(language for language in _languages() if language.name == name)
