"""mypy, through its one-line messages and their error codes, or its JSON where the user asks for that.

JSON is not asked for here, because it hides the closing "no issues found in 3 source files" that `green-when` needs.
"""

import re
from dataclasses import replace

from twinhook.languages.shell.calls import without
from twinhook.tools.events import parsed
from twinhook.tools.launch import Launch
from twinhook.tools.linter import Linter
from twinhook.tools.ready_defect import ready

_ERROR = re.compile(r"(?P<file>.+?)(?::\d+)*: error: (?P<message>.*?)(?:  \[(?P<code>[\w-]+)\])?$")
_UNLOADABLE = ("syntax", "import", "import-not-found")
_STOPPED = re.compile(r"Found .*errors prevented further checking|.*: error: INTERNAL ERROR|mypy: (error:|can't read)")
_NOTHING = re.compile(r"There are no \.py\[i\] files|Nothing to do|Success: no issues found in 0 ")
_DEFECTS = {
    "return-value": "def NAME(size: int) -> str:\n    return size",
    "no-untyped-def": "def NAME(size):\n    return size",
    "union-attr": 'def NAME(text: "str | None") -> str:\n    return text.upper()',
    "arg-type": "def NAME(size: int) -> int:\n    return NAME(str(size))",
    "type-arg": "def NAME(items: list) -> int:\n    return len(items)",
    "no-any-return": "def NAME(text: object) -> int:\n    return getattr(text, repr(text))",
    "unused-ignore": "def NAME(size: int) -> int:\n    return size  # type: ignore[misc]",
    "comparison-overlap": "def NAME(size: int, text: str) -> bool:\n    return size == text",
    "unreachable": "def NAME(size: int) -> int:\n    if size is None:\n        return 0\n    return size",
    "attr-defined": "def NAME(size: int) -> None:\n    size.upper()",
    "assignment": 'NAME: int = "one"',
}
"""After the first, those that a stricter setting switches on take turns with the usual ones."""


class Mypy(Linter):
    """Reads mypy's errors as findings."""

    name = "mypy"
    settings = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
    defects = ready((".py",), _DEFECTS, gap=2)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        plainly = ["--show-error-codes", "--no-pretty"]
        self.edit_arguments(lambda args: [*plainly, *without(args, ("--pretty", "--hide-error-codes"))])

    def hear(self, line: str) -> str:
        self.nothing_checked |= bool(_NOTHING.match(line))
        if _STOPPED.match(line):
            self.problems.append(self.finding("", "stopped", line.strip(), unloadable=True))
        elif (found := parsed(line)) and found.get("severity") == "error" and "hint" in found:
            self._note(found["file"], found["code"], found["message"])
        elif ": error: " in line and (error := _ERROR.match(line)) and error["file"].endswith((".py", ".pyi")):
            self._note(error["file"], error["code"], error["message"])
        return line

    def _note(self, file: str, code: str | None, message: str) -> None:
        problem = self.finding(file, code or "error", message, code in _UNLOADABLE)
        self.problems.append(replace(problem, certain=code is not None))
