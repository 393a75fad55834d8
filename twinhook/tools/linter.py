"""What the tools that report findings have in common."""

from typing import ClassVar

from twinhook.tools.launch import Launch
from twinhook.tools.reading import Reading
from twinhook.tools.ready_defect import ReadyDefect
from twinhook.tools.tool import Tool
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId


class Linter(Tool):
    """Reads a tool that reports findings. A subclass adds to `problems` as it hears the output."""

    quotes_accidents = False
    defects: ClassVar[tuple[ReadyDefect, ...]] = ()
    """What `suggest` tries, best first. A run shows which of their rules a project has switched on."""

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.problems: list[Problem] = []
        self.nothing_checked = False
        self.not_understood: str | None = None

    def finding(self, file: str, code: str, message: str, unloadable: bool = False) -> Problem:
        """Make a finding. `unloadable` marks what only looks like one: a syntax error, or a missing file."""
        if file:
            id = TestId(f"{self.launch.relative(file)}: {code}", self.launch.from_root(file), [code])
        else:
            id = TestId(f"{self.name}: {code}", names=[code])
        return Problem(id, "broken" if unloadable else "failure", "finding", message)

    def read(self, exit: int | None) -> Reading | None:
        # Findings beside a syntax error often follow from it, such as the style of a half-parsed line.
        problems = [problem for problem in self.problems if problem.outcome == "broken"] or self.problems
        executed = 0 if self.nothing_checked else None
        return Reading(tuple(problems), executed=executed, not_understood=self.not_understood)
