"""One module a language: its files, its tests, and the changes that are only layout."""

import posixpath
import re

from twinhook.languages.c import C
from twinhook.languages.go import Go
from twinhook.languages.java import Java
from twinhook.languages.javascript import JavaScript
from twinhook.languages.kotlin import Kotlin
from twinhook.languages.language import Language
from twinhook.languages.php import Php
from twinhook.languages.python import Python
from twinhook.languages.ruby import Ruby
from twinhook.languages.rust import Rust
from twinhook.languages.shell import SHELLS, Shell

LANGUAGES: tuple[Language, ...] = (Python(), JavaScript(), Go(), Rust(), Java(), Kotlin(), Ruby(), Php(), C(), Shell())
_BY_ENDING = {ending: language for language in LANGUAGES for ending in language.endings}


def language_of(path: str) -> Language | None:
    """Tell a file's language by the ending of its name."""
    return _BY_ENDING.get(posixpath.splitext(path)[1])


def language_of_script(path: str, data: bytes) -> Language | None:
    """Tell a file's language by the ending of its name, or else by the interpreter that its first line names."""
    first_line = data[:200].decode(errors="replace").partition("\n")[0]
    programs = re.findall(r"[a-z]+", first_line) if first_line.startswith("#!") else []
    named = (each for each in LANGUAGES if each.interpreter and each.interpreter.rstrip("3") in programs)
    return language_of(path) or (language_named("shell") if set(programs) & set(SHELLS) else next(named, None))


def language_named(name: str) -> Language:
    return next(language for language in LANGUAGES if language.name == name)
