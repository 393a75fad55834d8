"""Find the accidents that show only in a script's output, where the exit code is the same as for a finding."""

import contextlib
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from twinhook.languages import LANGUAGES
from twinhook.languages.accident import AccidentLine, Uncaught
from twinhook.languages.shell import SHELLS, required_parameters, shell_message
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

_MOST = 50
_LONGEST_LINE = 2000
_LONGEST_SCRIPT = 1 << 20
_LINE_NUMBER = re.compile(r"\d(?:\.? ?[^\s\d:]{1,12})? ?[:\uff1a]")
_LINES_OF_LANGUAGES = tuple(line for language in LANGUAGES for line in language.accident_lines)


class Accidents:
    """Takes plain text in pieces of whole lines, and collects the accidents in `seen`."""

    def __init__(self, root: Path, cwd: Path, more: Sequence[AccidentLine] = (), scripts: Collection[str] = ()) -> None:
        """`scripts` are the shell scripts that the control runs. Whatever a shell says of one is an accident."""
        self.seen: list[Problem] = []
        self._root = root
        self._cwd = cwd
        self._lines = (*_LINES_OF_LANGUAGES, *more)
        self._readers = [language.traceback_reader() for language in LANGUAGES]
        self._scripts = {*SHELLS, *map(os.path.basename, scripts)}
        self._required: dict[str, set[str]] = {}

    def feed(self, text: str) -> None:
        known = [line for line in self._lines if line.sign in text]
        readers = [each for each in self._readers if each.busy or any(sign in text for sign in each.signs)]
        if not (known or readers or _LINE_NUMBER.search(text)):
            return
        for whole in text.splitlines():
            line = whole[:_LONGEST_LINE]
            if self.seen and any(reader.takes_back(line) for reader in readers):
                self.seen.pop()
            uncaught = [found for reader in readers if (found := reader.read(line))]
            if uncaught:
                self._note_exception(uncaught[0])
            elif outcome := self._outcome_of(line, known):
                self._note(Problem(self._id(line), outcome, "script", line))

    def _outcome_of(self, line: str, known: Sequence[AccidentLine]) -> Literal["crash", "broken"] | None:
        for sign, pattern, outcome in known:
            if sign in line and re.match(pattern, line):
                return outcome
        script = shell_message(line)
        if script is None:
            return None
        if os.path.basename(script) in self._scripts:
            return "crash"
        # Of a script that something else started, only its text tells the message of `${NAME:?...}` from a finding.
        if script not in self._required and len(self._required) < _MOST:
            self._required[script] = required_parameters(_text(self._cwd / script))
        return "crash" if any(f": {name}: " in line for name in self._required.get(script, ())) else None

    def _note_exception(self, uncaught: Uncaught) -> None:
        if not self._has_room_for(uncaught.outcome):
            return
        text = f"{uncaught.type}: {uncaught.message}" if uncaught.message else uncaught.type
        paths = (self._cwd / file for file in uncaught.files)
        frames = tuple(str(path.relative_to(self._root)) for path in paths if path.is_relative_to(self._root))
        self._note(Problem(self._id(text), uncaught.outcome, "script", text, (uncaught.type,), frames))

    def _note(self, problem: Problem) -> None:
        if self._has_room_for(problem.outcome):
            self.seen.append(problem)

    def _has_room_for(self, outcome: str) -> bool:
        return len(self.seen) < _MOST or all(outcome != known.outcome for known in self.seen)

    def _id(self, line: str) -> TestId:
        """Make an id that is the same in every copy of the tree, and after an edit has moved the line."""
        return TestId(re.sub(r"line \d+: ", "", line.replace(f"{self._root}/", ""))[:200])


def _text(script: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        if script.is_file() and script.stat().st_size < _LONGEST_SCRIPT:
            return script.read_text(encoding="utf-8", errors="replace")
    return ""
