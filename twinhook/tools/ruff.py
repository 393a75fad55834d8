"""`ruff check`, through its JSON lines."""

import re
from collections.abc import Sequence
from dataclasses import replace

from twinhook.languages.shell.calls import without
from twinhook.tools.events import parsed
from twinhook.tools.launch import Launch
from twinhook.tools.linter import Linter
from twinhook.tools.reading import Reading

_UNLOADABLE = (None, "invalid-syntax", "E999", "E902")
_FORMAT_SWITCHES = ("--statistics", "--silent", "-s")
_FORMAT_OPTIONS = ("--output-format", "--output-file", "-o")


class Ruff(Linter):
    name = "ruff"
    settings = ("ruff.toml", ".ruff.toml", "pyproject.toml")
    reshapes = True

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
