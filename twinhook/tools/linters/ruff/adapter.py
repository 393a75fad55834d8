"""`ruff check`, through its JSON lines."""

import re
from collections.abc import Sequence
from dataclasses import replace

from twinhook.languages.shell.calls import without
from twinhook.tools.events import parsed
from twinhook.tools.launch import Launch
from twinhook.tools.linter import Linter
from twinhook.tools.reading import Reading
from twinhook.tools.ready_defect import ready

_UNLOADABLE = (None, "invalid-syntax", "E999", "E902")
_FORMAT_SWITCHES = ("--statistics", "--silent", "-s")
_FORMAT_OPTIONS = ("--output-format", "--output-file", "-o")
_DEFECTS = {
    "F401": "import colorsys",
    "B006": "def NAME(items=[]):\n    return items",
    "E722": "def NAME(text):\n    try:\n        return int(text)\n    except:\n        return 0",
    "S307": "def NAME(text):\n    return eval(text)",
    "I001": "def NAME():\n    import sys\n    import os\n\n    return os, sys",
    "UP004": "class TwinUp004(object):\n    pass",
    "T201": "def NAME(text):\n    print(text)",
    "SIM103": "def NAME(size):\n    if size > 0:\n        return True\n    else:\n        return False",
    "C400": "def NAME(items):\n    return list(item + 1 for item in items)",
    "RET504": "def NAME(size):\n    double = size * 2\n    return double",
    "N802": "def twinN802():\n    return 1",
    "ANN001": "def NAME(size) -> int:\n    return size",
    "D103": "def NAME() -> int:\n    return 1",
    "A001": "def NAME():\n    list = [1]\n    return list + list",
    "ARG001": "def NAME(size):\n    return 1",
    "BLE001": "def NAME(text):\n    try:\n        return int(text)\n    except Exception:\n        return 0",
    "DTZ005": "def NAME():\n    import datetime\n\n    return datetime.datetime.now()",
    "PTH123": "def NAME(path):\n    with open(path) as file:\n        return file.read()",
    "PIE808": "def NAME(size):\n    return range(0, size)",
    "PLR0124": "def NAME(size):\n    return size == size",
    "EM101": 'def NAME():\n    raise ValueError("wrong")',
    "PERF401": "def NAME(sizes):\n    kept = []\n    for n in sizes:\n        kept.append(n + 1)\n    return kept",
    "RUF015": "def NAME(items):\n    return list(items)[0]",
    "T100": "def NAME():\n    breakpoint()",
    "W605": 'def NAME():\n    return "\\d"',
    "ISC001": 'def NAME():\n    return "one" "two"',
    "F821": "def NAME():\n    return twin_undefined",
    "F841": "def NAME():\n    unused = 1",
    "E711": "def NAME(value):\n    return value == None",
    "E501": "NAME = [" + ", ".join(["1000000"] * 24) + "]",
}
"""One rule of each family comes before any second, so that a twin notices any family that leaves `select`."""


class Ruff(Linter):
    """Reads ruff's findings, and prints them as text."""

    name = "ruff"
    settings = ("ruff.toml", ".ruff.toml", "pyproject.toml")
    reshapes = True
    defects = ready((".py",), _DEFECTS, gap=2)

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return "check" in words and not {"format", "--diff", "--fix-only"} & set(words)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        launch.env.pop("RUFF_OUTPUT_FILE", None)
        if not self.edit_arguments(_asking_for_json):
            launch.env["RUFF_OUTPUT_FORMAT"] = "json-lines"

    def hear(self, line: str) -> str:
        if not line.startswith("{"):
            self.nothing_checked |= "No Python files found" in line
            if re.match(r"ruff failed|\s+Cause: ", line):
                self.problems.append(self.finding("", "usage", line.strip(), unloadable=True))
            return line
        found = parsed(line)
        if found is None and '"filename"' in line:
            self.not_understood = "a line of ruff's report was cut short"
        if not found or "filename" not in found:
            return line
        code, file, place = found["code"], found["filename"], found["location"]
        problem = self.finding(file, code or "invalid-syntax", found["message"], code in _UNLOADABLE)
        self.problems.append(replace(problem, certain=found.get("severity", "error") == "error"))
        return f"{self.launch.relative(file)}:{place['row']}:{place['column']}: {code} {found['message']}\n"

    def read(self, exit: int | None) -> Reading | None:
        reading = super().read(exit)
        return reading and replace(reading, said=_closing_words(len(self.problems), exit))


def _closing_words(errors: int, exit: int | None) -> str:
    if errors:
        return f"Found {errors} error{'s' if errors > 1 else ''}.\n"
    return "All checks passed!\n" if exit == 0 else ""


def _asking_for_json(args: list[str]) -> list[str]:
    kept = without(args, _FORMAT_SWITCHES, _FORMAT_OPTIONS)
    after = kept.index("check") + 1
    return [*kept[:after], "--output-format=json-lines", *kept[after:]]
