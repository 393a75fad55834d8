"""Accidents that show only in a script's output: its exit code is the same as for a finding."""

import re
from pathlib import Path
from typing import Literal

from twinhook.verdict.facts import Problem

_MOST = 50
_LONGEST_LINE = 2000
_LOAD_ERRORS = {"SyntaxError", "IndentationError", "TabError", "ImportError", "ModuleNotFoundError"}

_SHELL = r"(?:\S*sh|.*: (?:line )?\d+): "
# Each has a plain sign, because a regex over gigabytes is too slow to be the first test.
_ONE_LINERS: tuple[tuple[str, str, Literal["crash", "broken"]], ...] = (
    ("not found", _SHELL + r".*: (command )?not found$", "crash"),
    ("unbound variable", r".*: unbound variable$", "crash"),
    ("not set", _SHELL + r".*: parameter (null or )?not set$", "crash"),
    ("No such file", r"(.*: line \d+|(/usr/bin/)?env|xargs|make(\[\d+\])?): .*: No such file or directory$", "crash"),
    ("Permission denied", _SHELL + r".*: Permission denied$", "crash"),
    ("Segmentation fault", r"(.*\d |make.*\] )?Segmentation fault", "crash"),
    ("Killed", r"(.*: line \d+: +\d+ )?Killed\b(\s{2}|$)", "crash"),
    ("Aborted", r"(.*: line \d+: +\d+ Aborted|Aborted \(core dumped\))", "crash"),
    ("bad substitution", _SHELL + r".*bad substitution$", "crash"),
    ("Bad substitution", _SHELL + r"Bad substitution$", "crash"),
    (" expected", _SHELL + r"(\[|test): .*(integer( expression)?|(un|bin)ary operator) expected$", "crash"),
    ("Illegal number", _SHELL + r".*Illegal number: ", "crash"),
    ("] Error 1", r"g?make(\[\d+\])?: \*\*\* .*\] Error 1(2[679]|[3-5]\d)$", "crash"),
    ("goroutine ", r"goroutine \d+ .*\[running\]:$", "crash"),
    ("yntax error", _SHELL + r"(.*: )?[Ss]yntax error", "broken"),
    ("unexpected EOF", _SHELL + r"unexpected EOF while looking", "broken"),
    ("***", r"(g?make(\[\d+\])?: \*\*\* No |\S+:\d+: \*\*\* missing separator)", "broken"),
    ("can't open file", r"\S*python\S*: can't open file", "broken"),
    ("No module named", r"\S*python\S*: No module named", "broken"),
    ("compilation errors", r"Execution of .* aborted due to compilation errors", "broken"),
    (": error: ", r"\S+: error: (unrecognized arguments|the following arguments are required|argument -)", "broken"),
    ("issing script", r"npm (error|ERR!) [Mm]issing script", "broken"),
)
_SIGNS = (*(sign for sign, _, _ in _ONE_LINERS), 'File "', "Error", "Exception", "Node.js v", "panicked at")
_PYTHON_FRAME = re.compile(r'[ |]+File "(.*)", line \d+')
_PYTHON_EXCEPTION = re.compile(r"(?:\s+\| )?(?:[\w<>]+\.)*(\w+)(?:: (.*))?$")
_PYTHON_CHAIN = ("During handling of the above exception", "The above exception was the direct cause")
_NODE_ERROR = re.compile(r"(\w*Error)(?: \[\w+\])?(?:: (.*))?$")
_NODE_MISSING = ("Cannot find module", "Cannot find package")
_JAVA = re.compile(r'Exception in thread ".*" (?:\w+\.)*(\w+)(?:: (.*))?$')
_RUBY = re.compile(r"\S+\.rb:\d+:in .*?: (.*) \((?:\w+::)*(\w+Error)\)$")


class Accidents:
    """Takes plain text in pieces of whole lines."""

    def __init__(self, root: Path, cwd: Path) -> None:
        self._root = root
        self._cwd = cwd
        self._frames: list[str] | None = None
        self._node_error: tuple[str, str] | None = None
        self._panicked = False
        self.seen: list[Problem] = []

    def feed(self, text: str) -> None:
        if self._frames is None and not self._panicked and not any(sign in text for sign in _SIGNS):
            return
        one_liners = [entry for entry in _ONE_LINERS if entry[0] in text]
        for whole in text.splitlines():
            line = whole[:_LONGEST_LINE]
            self._python(line)
            self._other_languages(line)
            for sign, pattern, outcome in one_liners:
                if sign in line and re.match(pattern, line):
                    self._note(Problem(self._portable(line), outcome, "script", line))
                    break

    def _python(self, line: str) -> None:
        if frame := _PYTHON_FRAME.match(line):
            self._frames = [*(self._frames or [])[-_MOST:], frame[1]]
        elif self._frames is not None and (raised := _PYTHON_EXCEPTION.match(line)):
            self._raised(raised[1], raised[2], self._frames)
            self._frames = None
        elif line.startswith(_PYTHON_CHAIN) and self.seen:
            self.seen.pop()  # It was handled; the last of a chain is what ended the script.
        elif not line.startswith(" "):
            self._frames = None

    def _other_languages(self, line: str) -> None:
        panicked, self._panicked = self._panicked, line.startswith("thread '") and "panicked at" in line
        if panicked:  # Rust's message is on the line after the place.
            self._raised("AssertionError" if line.startswith("assertion ") else "panic", line, [])
        elif "Error" in line and (error := _NODE_ERROR.match(line)):
            self._node_error = (error[1], error[2] or "")
        elif line.startswith("Node.js v"):  # Node's last line after an uncaught exception.
            name, message = self._node_error or ("Error", "")
            self._raised("ImportError" if message.startswith(_NODE_MISSING) else name, message, [])
            self._node_error = None
        elif java := _JAVA.match(line):
            self._raised(java[1], java[2], [])
        elif ".rb:" in line and (ruby := _RUBY.match(line)):
            self._raised(ruby[2], ruby[1], [])

    def _raised(self, name: str, message: str | None, files: list[str]) -> None:
        text = f"{name}: {message}" if message else name
        paths = (self._cwd / file for file in files if not file.startswith("<"))
        frames = tuple(str(path.relative_to(self._root)) for path in paths if path.is_relative_to(self._root))
        outcome: Literal["failure", "crash", "broken"] = (
            "failure" if name == "AssertionError" else "broken" if name in _LOAD_ERRORS else "crash"
        )
        self._note(Problem(self._portable(text), outcome, "script", text, (name,), frames))

    def _note(self, problem: Problem) -> None:
        if len(self.seen) < _MOST or all(problem.outcome != known.outcome for known in self.seen):
            self.seen.append(problem)

    def _portable(self, line: str) -> str:
        """The same in every copy of the tree, and after an edit has moved it."""
        return re.sub(r"line \d+: ", "", line.replace(f"{self._root}/", ""))[:200]
