"""A pre-commit hook. pre-commit says only "Failed", so the hook's own output has to tell a finding from an accident."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from twinhook.git.command import GitError, git, names
from twinhook.languages.shell.calls import without
from twinhook.output.accidents import Accidents
from twinhook.tools import messages
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, Script, Started, Task, join
from twinhook.tools.reading import Reading
from twinhook.tools.tool import TaskRunner
from twinhook.tools.wrappers.pre_commit.config import CONFIG, Hook, hooks, readable_hooks
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

_STATUS = re.compile(r".*\.(?:(Passed)|(Failed)|(\(no files to check\))?Skipped)$")
_DETAIL = re.compile(r"- (hook id|exit code): (.*)")
_OWN_ERROR = re.compile(r"An (unexpected )?error has occurred|No hook with id|\[ERROR\] ")
_MISSING = re.compile(r"Executable `.*` (not found|is not executable|is a directory)")
_CODE = re.compile(r"(?:^|:\d+: |\^-*\^? )([A-Z]{1,5}\d{3,4})\b|  \[([a-z-]+)\]$")
_TAKE_A_MESSAGE = ("commit-msg", "prepare-commit-msg")
_STAGES = (
    *("pre-commit", "manual", "pre-push", "commit-msg", "prepare-commit-msg", "pre-merge-commit"),
    *("post-commit", "post-checkout", "post-merge", "post-rewrite", "pre-rebase"),
)
"""Likeliest first. pre-commit knows a hook's id only at one of that hook's stages."""
_OLD_STAGE_NAMES = {"commit": "pre-commit", "push": "pre-push", "merge-commit": "pre-merge-commit"}
_VALUED = ("-c", "--config", "--hook-stage", "--color", "--from-ref", "--to-ref", "--files", "--commit-msg-filename")
_LONGEST_LINE = 2000


@dataclass
class _FailedHook:
    """Collects what one failed hook printed."""

    accidents: Accidents
    id: str = "pre-commit"
    exit: int = 1
    first_line: str = ""
    accident: Problem | None = None
    codes: dict[str, None] = field(default_factory=dict)


class PreCommit(TaskRunner):
    """Runs a hook on the mutated files, and reads why it failed."""

    name = "pre-commit"
    task_noun = "a pre-commit hook"
    wraps = True
    retry_on = "No hook with id `"
    most_retries = 0

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return "run" in words[1:2]

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        asked = [word for word in without(words[2:], valued=_VALUED) if not word.startswith("-")][:1]
        chosen = [hook for hook in readable_hooks(files) if not asked or hook.is_called(asked[0])]
        scripts = tuple(Script(hook.entry, ".", CONFIG) for hook in chosen if hook.entry)
        # Running every hook says nothing of any one of them, so only a hook that is named counts as a task.
        tasks = tuple(Task(cls.name, name) for name in (*asked, *(hook.id for hook in chosen)) if asked)
        return Started(scripts, (CONFIG,), tasks)

    @classmethod
    def tasks(cls, folder: str, files: ProjectFiles) -> list[Task]:
        return [Task(cls.name, hook.id) for hook in hooks(files, join(folder, CONFIG)) if not is_own_hook(hook)]

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._failed: list[_FailedHook] = []
        self._open: _FailedHook | None = None
        self._own_error: str | None = None
        self._ran = self._waived = False
        if hook := launch.hook:
            launch.env.pop("SKIP", None)
            runs = [(*self._program(), "run", hook, *selection) for selection in self._selections(hook)]
            launch.command = runs[0] if len(runs) == 1 else " && ".join(map(shlex.join, runs))

    def _program(self) -> tuple[str, ...]:
        own = shutil.which("pre-commit", path=self.launch.env.get("PATH"))
        return ("pre-commit",) if own else (sys.executable, "-P", "-m", "pre_commit")

    def _stage(self, name: str) -> str:
        """Choose a stage of the hook. One that only its own repository declares is found by trying each in turn."""
        hook = next((hook for hook in readable_hooks(ProjectFiles(self.launch.root)) if hook.is_called(name)), None)
        if hook is None:
            return _STAGES[0]
        declared = [_OLD_STAGE_NAMES.get(stage, stage) for stage in hook.stages]
        stages = [stage for stage in _STAGES if stage in declared] or _STAGES
        self.most_retries = len(stages) - 1
        return stages[min(self.retries, self.most_retries)]

    def _selections(self, hook: str) -> list[tuple[str, ...]]:
        """Give each run's files. With none, pre-commit would stash the mutation; `--all-files` misses new ones."""
        root, stage = self.launch.root, self._stage(hook)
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
            self._open = _FailedHook(messages.accidents(self.launch.root, self.launch.cwd)) if status[2] else None
            if self._open:
                self._failed.append(self._open)
        elif self._open:
            _hear_hook(self._open, text)
        elif _OWN_ERROR.match(text):
            self._own_error = text
        return line

    def read(self, exit: int | None) -> Reading | None:
        if self._own_error and exit:
            return Reading((Problem(TestId(self.name), "broken", "finding", self._own_error),))
        if not self._ran and not self._waived:
            return None
        problems = tuple(problem for failed in self._failed for problem in _problems(failed))
        return Reading(problems, executed=None if self._ran else 0)


def is_own_hook(hook: Hook) -> bool:
    """Say whether a hook is one of twinhook's, which is no control of the project."""
    runs_twinhook = re.search(r"\btwinhook (hook|coverage|run|check|status|review)\b", hook.entry)
    return hook.id in ("twinhook", "twinhook-fix", "twinhook-coverage") or runs_twinhook is not None


def _hear_hook(failed: _FailedHook, line: str) -> None:
    if (detail := _DETAIL.match(line)) and not failed.first_line:
        if detail[1] == "hook id":
            failed.id = detail[2]
        else:
            failed.exit = int(detail[2])
        return
    failed.first_line = failed.first_line or line
    failed.accidents.feed(line + "\n")
    if _MISSING.match(line):
        failed.accident = failed.accident or Problem(TestId(failed.id), "crash", message=line)
    elif (code := _CODE.search(line)) and len(failed.codes) < 100:
        failed.codes[code[1] or code[2]] = None


def _problems(failed: _FailedHook) -> list[Problem]:
    if accident := failed.accident or next((a for a in failed.accidents.seen if a.outcome != "failure"), None):
        return [replace(accident, id=TestId(failed.id), kind="finding")]
    if not 0 < failed.exit < 126:
        return [Problem(TestId(failed.id), "crash", "finding", f"the hook ended with exit {failed.exit}")]
    # Many tools keep exit 2 for their own troubles, and a few use it for findings.
    ids = [f"{failed.id}: {code}" for code in failed.codes] or [failed.id]
    return [Problem(TestId(id), "failure", "finding", certain=failed.exit == 1) for id in ids]
