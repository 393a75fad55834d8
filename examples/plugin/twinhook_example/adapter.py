"""import-linter, through the line that it prints for each contract."""

import re

from twinhook.tools.linter import Linter


class ImportLinter(Linter):
    """Reads each broken contract as a finding."""

    name = "import-linter"
    settings = (".importlinter", "setup.cfg", "pyproject.toml")

    def hear(self, line: str) -> str:
        if broken := re.match(r"(.+) BROKEN\b", line):
            self.problems.append(self.finding("", broken[1], line.strip()))
        elif line.startswith("Syntax error in "):
            self.problems.append(self.finding("", "syntax", line.strip(), unloadable=True))
        self.nothing_checked |= line.startswith("Contracts: 0 kept, 0 broken")
        return line
