"""ShellCheck, through its JSON. The format named in SHELLCHECK_OPTS wins over one on the command line."""

import re

from twinhook.tools.events import parsed
from twinhook.tools.launch import Launch
from twinhook.tools.linter import Linter
from twinhook.tools.reading import Reading
from twinhook.tools.ready_defect import ready

_UNPARSED = (1070, 1071, 1072, 1073, 1088, 1089)
_UNREADABLE = re.compile(r".*: (open|with)BinaryFile: ")
_NO_FILES = "No files specified."
_DEFECTS = {
    "SC2086": "NAME() {\n  ls $1\n}",
    "SC2164": 'NAME() {\n  cd "$1"\n  ls\n}',
    "SC2046": "NAME() {\n  ls $(cat list)\n}",
    "SC2034": "NAME() {\n  twin_unused=1\n}",
    "SC2154": 'NAME() {\n  echo "$twin_unassigned"\n}',
    "SC2068": "NAME() {\n  ls $@\n}",
    "SC2006": 'NAME() {\n  ls "`pwd`"\n}',
}


class Shellcheck(Linter):
    """Reads ShellCheck's comments as findings."""

    name = "shellcheck"
    settings = (".shellcheckrc", "shellcheckrc")
    reshapes = True
    defects = ready((".sh", ".bash"), _DEFECTS)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._reported = False
        launch.env["SHELLCHECK_OPTS"] = f"--format=json1 {launch.env.get('SHELLCHECK_OPTS', '')}"

    def hear(self, line: str) -> str:
        self.nothing_checked |= line.startswith(_NO_FILES)
        if "BinaryFile" in line and _UNREADABLE.match(line):
            self.problems.append(self.finding("", "usage", line.strip(), unloadable=True))
        if not line.startswith('{"comments":'):
            return line
        if (report := parsed(line)) is None:
            self.not_understood = "shellcheck's report was cut short"
            return line
        self._reported = True
        said = []
        for comment in report["comments"]:
            file, code, message = comment["file"], f"SC{comment['code']}", comment["message"]
            self.problems.append(self.finding(file, code, message, comment["code"] in _UNPARSED))
            said.append(f"{file}:{comment['line']}:{comment['column']}: {code} ({comment['level']}): {message}\n")
        return "".join(said)

    def read(self, exit: int | None) -> Reading | None:
        return (
            super().read(exit)
            if self._reported or self.problems or self.nothing_checked or self.not_understood
            else None
        )
