"""What the adapters of linters share."""

from twinhook.tools.tool import Launch, Reading, Tool
from twinhook.verdict.facts import Problem


class Linter(Tool):
    runs_tests = False
    listens = True

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.problems: list[Problem] = []
        self.nothing_checked = False
        self.doubt: str | None = None

    def finding(self, file: str, code: str, message: str, unloadable: bool = False) -> Problem:
        """`unloadable` marks what is reported like a finding but is none: a syntax error, or a missing file."""
        where = self.launch.relative(file) if file else self.name
        return Problem(f"{where}: {code}", "broken" if unloadable else "failure", "finding", message)

    def read(self, exit: int | None) -> Reading | None:
        # Findings beside a syntax error are often its echoes, such as the style of a half-parsed line.
        problems = [problem for problem in self.problems if problem.outcome == "broken"] or self.problems
        return Reading(tuple(problems), executed=0 if self.nothing_checked else None, not_understood=self.doubt)
