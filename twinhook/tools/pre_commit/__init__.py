"""A pre-commit hook. pre-commit says only "Failed", so the hook's own output has to tell a finding from an accident."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from twinhook.git.command import GitError, git, names
from twinhook.output.accidents import Accidents
from twinhook.tools.pre_commit.config import hook_stage
from twinhook.tools.tool import Launch, Reading, Tool
from twinhook.verdict.facts import Problem

_STATUS = re.compile(r".*\.(?:(Passed)|(Failed)|(\(no files to check\))?Skipped)$")
_DETAIL = re.compile(r"- (hook id|exit code): (.*)")
_OWN_ERROR = re.compile(r"An (unexpected )?error has occurred|No hook with id|\[ERROR\] ")
_MISSING = re.compile(r"Executable `.*` (not found|is not executable|is a directory)")
_CODE = re.compile(r"(?:^|:\d+: |\^-*\^? )([A-Z]{1,5}\d{3,4})\b|  \[([a-z-]+)\]$")
_TAKE_A_MESSAGE = ("commit-msg", "prepare-commit-msg")
_LONGEST_LINE = 2000


@dataclass
class _Failed:
    accidents: Accidents
    id: str = "pre-commit"
    exit: int = 1
    first_line: str = ""
    accident: Problem | None = None
    codes: dict[str, None] = field(default_factory=dict)


class PreCommit(Tool):
    name = "pre-commit"
    runs_tests = False
    listens = True
    wraps = True
    stumble = "No hook with id `"
    """A hook's stage may be known only once its repository has been cloned."""

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] in ("pre-commit", "pre_commit") and "run" in words[1:2]

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._failed: list[_Failed] = []
        self._open: _Failed | None = None
        self._own_error: str | None = None
        self._ran = self._waived = False
        if hook := launch.control.pre_commit:
            launch.env.pop("SKIP", None)
            runs = [(*self._program(), "run", hook, *selection) for selection in self._selections(hook)]
            launch.command = runs[0] if len(runs) == 1 else " && ".join(map(shlex.join, runs))

    def _program(self) -> tuple[str, ...]:
        own = shutil.which("pre-commit", path=self.launch.env.get("PATH"))
        return ("pre-commit",) if own else (sys.executable, "-P", "-m", "pre_commit")

    def _selections(self, hook: str) -> list[tuple[str, ...]]:
        """Always some files: with none, pre-commit stashes the mutation. `--all-files` misses untracked ones."""
        root, stage = self.launch.root, hook_stage(hook, self.launch.root, self.launch.env)
        present = [file for file in self.launch.touched if (root / file).is_file()]
        every = ("--hook-stage", stage, "--all-files")
        if stage in _TAKE_A_MESSAGE:
            return [(*every, "--commit-msg-filename", str(root / file)) for file in present] or [every]
        with suppress(GitError):  # pre-commit will say what is wrong.
            tracked = names(git(root, "ls-files", "-z", "--", *present)) if present else []
            if untracked := [str(root / file) for file in present if file not in tracked]:
                return [every, ("--hook-stage", stage, "--files", *untracked)]
        return [every]

    def hear(self, line: str) -> str:
        text = line.rstrip("\n")[:_LONGEST_LINE]
        if status := _STATUS.match(text):
            self._ran |= any(status.groups())
            self._waived |= not any(status.groups())
            self._open = _Failed(Accidents(self.launch.root, self.launch.cwd)) if status[2] else None
            if self._open:
                self._failed.append(self._open)
        elif self._open:
            _hear_hook(self._open, text)
        elif _OWN_ERROR.match(text):
            self._own_error = text
        return line

    def read(self, exit: int | None) -> Reading | None:
        if self._own_error and exit:
            return Reading((Problem("pre-commit", "broken", "finding", self._own_error),))
        if not self._ran and not self._waived:
            return None
        problems = tuple(problem for failed in self._failed for problem in _problems(failed))
        return Reading(problems, executed=None if self._ran else 0)


def _hear_hook(failed: _Failed, line: str) -> None:
    if (detail := _DETAIL.match(line)) and not failed.first_line:
        if detail[1] == "hook id":
            failed.id = detail[2]
        else:
            failed.exit = int(detail[2])
        return
    failed.first_line = failed.first_line or line
    failed.accidents.feed(line + "\n")
    if _MISSING.match(line):
        failed.accident = failed.accident or Problem("", "crash", message=line)
    elif (code := _CODE.search(line)) and len(failed.codes) < 100:
        failed.codes[code[1] or code[2]] = None


def _problems(failed: _Failed) -> list[Problem]:
    if accident := failed.accident or next((a for a in failed.accidents.seen if a.outcome != "failure"), None):
        return [replace(accident, id=failed.id, kind="finding")]
    if not 0 < failed.exit < 126:
        return [Problem(failed.id, "crash", "finding", f"the hook ended with exit {failed.exit}")]
    # Many tools keep exit 2 for their own troubles, and a few use it for findings.
    ids = [f"{failed.id}: {code}" for code in failed.codes] or [failed.id]
    return [Problem(id, "failure", "finding", certain=failed.exit == 1) for id in ids]
