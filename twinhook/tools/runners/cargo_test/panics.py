"""Tell an assertion from any other panic, by the code at its place."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from twinhook.languages.files import FileKinds
from twinhook.languages.rust import is_inline_test_line
from twinhook.tools.launch import Launch
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

_ASSERTS = re.compile(r"([\w:]+::)?(debug_|prop_)?assert\w*!|(unwrap|expect)_err\(")
_MACRO = re.compile(r"(?:[\w:]+::)?(\w+)!")
_NEVER_ASSERT = ("todo", "unimplemented", "unreachable")
_HELPER = re.compile(r"(?:[\w:]+::)?assert\w*\(")
"""With `#[track_caller]`, its panics are placed at its call."""
_STANDARD_LIBRARY = ("/rustc/", "library/")
"""Where its files seem to lie. It guards its own arguments with `assert!`."""


@dataclass(frozen=True)
class Panic:
    """A panic, as it is printed."""

    file: str
    """From the workspace, unless it is absolute."""
    line: int
    column: int
    message: list[str]


@dataclass(frozen=True)
class _Place:
    """Where in the project a panic began."""

    file: str
    code: str
    """The rest of that line."""
    in_test: bool


def problem_of_panic(test: TestId, panic: Panic, launch: Launch) -> Problem:
    message, place = "\n".join(panic.message), _place(panic, launch)
    # A test's own `unwrap` must not pass for a panic of the source that shares its file.
    frames = (place.file,) if place and not place.in_test else ()
    asserts = _asserts(message, place) if place else _asserts_elsewhere(message, panic.file)
    outcome: Literal["failure", "crash"] = "crash" if asserts is False else "failure"
    return Problem(test, outcome, "test", message, ("panic",), frames, certain=asserts is not None)


def _place(panic: Panic, launch: Launch) -> _Place | None:
    for folder in (launch.cwd, *launch.cwd.parents):
        if (path := Path(folder, panic.file)).is_relative_to(launch.root) and path.is_file():
            file, data = path.relative_to(launch.root).as_posix(), path.read_bytes()
            lines = data.decode("utf-8-sig", errors="replace").split("\n")
            code = "".join(lines[panic.line - 1 : panic.line])[panic.column - 1 :]
            return _Place(file, code, FileKinds().is_test(file) or is_inline_test_line(data, panic.line))
    return None


def _asserts(message: str, place: _Place) -> bool | None:
    """Say whether a panic in the project is an assertion. Gives None if that cannot be told."""
    if message.startswith("assertion ") or _ASSERTS.match(place.code):
        return True
    if not place.in_test or message.startswith("called `"):  # That is how `unwrap` words it.
        return False
    macro = _MACRO.match(place.code)
    if not macro or macro[1] in _NEVER_ASSERT:
        return _HELPER.match(place.code) is not None
    # `panic!` is how a test says "fail". Another macro may hide an assertion or an accident.
    return True if macro[1] == "panic" else None


def _asserts_elsewhere(message: str, file: str) -> bool | None:
    """The same for a panic whose source is not at hand. Only a dependency's path is absolute."""
    if file.startswith(_STANDARD_LIBRARY):
        return False
    if message.startswith("assertion "):
        return True
    return False if file.startswith("/") else None
