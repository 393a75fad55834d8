"""Accidents that show only in a script's output: its exit code is the same as for a finding."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from twinhook.output.quoted_source import PYTHON_FRAME
from twinhook.verdict.facts import Problem

_MOST = 50
_LONGEST_LINE = 2000
_LONGEST_SCRIPT = 1 << 20
_LOAD_ERRORS = {"SyntaxError", "IndentationError", "TabError", "ImportError", "ModuleNotFoundError"}

_SHELL = r"(?:\S*sh|.*: (?:line )?\d+): "
# dash's words are few enough for a finding to look the same, so the place must be a script, or the rest one word.
_NOT_FOUND = r"((\S*sh|.*sh: (line )?\d+): .*: |(\.?/.*|(.*/)?\.?[^./]+): (line )?\d+: (\S+: )+)not found$"
# Each has a plain sign, because a regex over gigabytes is too slow to be the first test.
_ONE_LINERS: tuple[tuple[str, str, Literal["crash", "broken"]], ...] = (
    ("command not found", _SHELL + r".*: command not found$", "crash"),
    ("not found", _NOT_FOUND, "crash"),
    (": failed to ", r"\S+: failed to (run command|execute) .*: (No such file|Permission denied)", "crash"),
    ("error token is", _SHELL + r"(?!.*syntax error).*\(error token is ", "crash"),
    ("arithmetic expression: ", _SHELL + r"arithmetic expression: ", "crash"),
    ("division by zero", r"(expr|g?awk|\S*zsh):.* division by zero", "crash"),
    ("unbound variable", r".*: unbound variable$", "crash"),
    ("not set", _SHELL + r".*: parameter (null or )?not set$", "crash"),
    ("No such file", r"(.*: line \d+|(/usr/bin/)?env|xargs|make(\[\d+\])?): .*: No such file or directory$", "crash"),
    ("Permission denied", _SHELL + r".*: Permission denied$", "crash"),
    ("Segmentation fault", r"(.*\d |make.*\] )?Segmentation fault", "crash"),
    ("Killed", r"(.*: line \d+: +\d+ )?Killed\b(\s{2}|$)", "crash"),
    ("Aborted", r"(.*: line \d+: +\d+ Aborted|Aborted \(core dumped\))", "crash"),
    # As macOS words them.
    *(
        (words, rf"(.*: line \d+: +\d+ |g?make.*\] )?{words}\b", "crash")
        for words in ("Killed: 9", "Abort trap: 6", "Bus error: 10", "Illegal instruction: 4", "Trace/BPT trap: 5")
    ),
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
    # A linter that could not read the code: ruff, flake8, mypy, eslint, prettier, black, shellcheck and tsc.
    ("invalid-syntax", r"(.*: |\s*)invalid-syntax\b", "broken"),
    ("SyntaxError: ", r"(.*:\d+: |\[error\] .*: |\s*)SyntaxError: ", "broken"),
    ("E9", r"(.*: |\s*)E9(99|02)\b", "broken"),
    ("ruff failed", r"ruff failed", "broken"),
    ("[syntax]", r".*  \[syntax\]$", "broken"),
    ("[import-not-found]", r".*  \[import-not-found\]$", "broken"),
    ("Parsing error: ", r".*\d.*\sParsing error: ", "broken"),
    ("error: ", r"error: (Failed to parse|cannot (format|parse))", "broken"),
    ("SC107", r"(?!.*disable=).*\bSC107[23]\b", "broken"),
    ("error TS1", r".*error TS1\d{3}:", "broken"),
)
_SIGNS = (*(sign for sign, _, _ in _ONE_LINERS), 'File "', "Error", "Exception", "Node.js v", "panicked at")
_PARAMETER = re.compile(r": (?:line )?\d+: (\w+): ")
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
        self._margin = 0
        self._ignored = False
        self._scripts: dict[str, set[str]] = {}
        self._node_error: tuple[str, str] | None = None
        self._panicked = False
        self.seen: list[Problem] = []

    def feed(self, text: str) -> None:
        busy = self._frames is not None or self._panicked
        if not busy and not any(sign in text for sign in _SIGNS) and not _PARAMETER.search(text):
            return
        one_liners = [entry for entry in _ONE_LINERS if entry[0] in text]
        for whole in text.splitlines():
            line = whole[:_LONGEST_LINE]
            if self._python(line):
                continue
            self._other_languages(line)
            fitting = (outcome for sign, pattern, outcome in one_liners if sign in line and re.match(pattern, line))
            if outcome := next(fitting, None):
                self._note(Problem(self._portable(line), outcome, "script", line))
            elif self._lacks_parameter(line):
                self._note(Problem(self._portable(line), "crash", "script", line))

    def _lacks_parameter(self, line: str) -> bool:
        """The message of `${NAME:?message}` is free text, so only the script itself tells it from a finding."""
        if not (found := _PARAMETER.search(line)):
            return False
        script = line[: found.start()]
        if script not in self._scripts and len(self._scripts) < _MOST:
            self._scripts[script] = _required(self._cwd / script)
        return found[1] in self._scripts.get(script, ()) or bool(re.fullmatch(r"(\S*/)?(ba|da|k|z)?sh", script))

    def _python(self, whole: str) -> bool:
        """Whether this is the line of a traceback that names the exception."""
        line = whole[self._margin :]
        if 'File "' in whole and (frame := PYTHON_FRAME.match(whole)):
            self._margin, self._frames = len(frame[1]), [*(self._frames or [])[-_MOST:], frame[2]]
        elif self._frames is not None and (raised := _PYTHON_EXCEPTION.match(line)):
            if not self._ignored:
                self._raised(raised[1], raised[2], self._frames)
            self._frames, self._ignored = None, False
            return True
        elif line.startswith(_PYTHON_CHAIN) and self.seen:
            self.seen.pop()  # It was handled; the last of a chain is what ended the script.
        elif not line.startswith(" "):
            self._frames = None
            # One in `__del__` or at exit ends nothing.
            self._ignored = "Exception ignored " in whole or (self._ignored and "Traceback" in whole)
        return False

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


def _required(script: Path) -> set[str]:
    """The parameters that a shell script cannot do without."""
    with suppress(OSError, ValueError):
        if script.is_file() and script.stat().st_size < _LONGEST_SCRIPT:
            return set(re.findall(r"\$\{(\w+):?\?", script.read_text(encoding="utf-8", errors="replace")))
    return set()
