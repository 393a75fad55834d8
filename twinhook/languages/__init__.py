"""One module a language: its files, its tests, and the changes that are only layout."""

import posixpath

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
from twinhook.languages.shell import Shell

LANGUAGES: tuple[Language, ...] = (Python(), JavaScript(), Go(), Rust(), Java(), Kotlin(), Ruby(), Php(), C(), Shell())
_BY_ENDING = {ending: language for language in LANGUAGES for ending in language.endings}


def language_of(path: str) -> Language | None:
    """Tell a file's language by the ending of its name."""
    return _BY_ENDING.get(posixpath.splitext(path)[1])


def language_named(name: str) -> Language:
    return next(language for language in LANGUAGES if language.name == name)
