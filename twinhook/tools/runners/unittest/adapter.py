"""unittest and Django's runner, through a probe that Python loads at start-up, whichever script then runs the tests."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from twinhook.languages.outline import Wanted
from twinhook.tools import python
from twinhook.tools.events import events
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand
from twinhook.tools.reading import Reading, cut_short
from twinhook.tools.runners.python_problems import PythonProblems
from twinhook.tools.runners.unittest import django
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_PROBE = Path(__file__).parent / "probe"
_SETS_PATH = re.compile(r"(?<![^\s;&(])PYTHONPATH=")


class Unittest(Runner):
    """Reads unittest's results from its probe."""

    name = "unittest"
    language = "python"
    reads_all_it_runs = True
    last_lines = r"FAILED \(.*\)"
    valued_options = ("-p", "--pattern", "-t", "--top-level-directory", "-k", "--settings", "--tag", "--exclude-tag")

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] == cls.name or tuple(words[1:2]) == ("test",)

    @classmethod
    def arguments_from(cls, program: str, text: str, args: Sequence[str]) -> list[str] | None:
        if (labels := django.test_labels(program, text, args)) is not None:
            return labels
        if "unittest.main(" in text:
            return [program]
        return list(args) if "TextTestRunner(" in text else None

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        return super().test_places(words if words[0] == cls.name else words[1:])

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        """It is the project's runner if its discovery finds every test file, and each is written for it."""
        if own_way := django.command_for(folder, tests, files):
            usual = python.started_in(own_way.folder, python.portable_command(own_way.words, folder, files), folder)
            return replace(usual, declared=True)
        top = posixpath.commonpath([posixpath.dirname(test) for test in tests] or [""]) or "."
        homes = {posixpath.dirname(test) or "." for test in tests} - {folder, top}
        importable = all(files.is_file(f"{home}/__init__.py") for home in homes)
        own = all("unittest" in files.text(test) and posixpath.basename(test).startswith("test") for test in tests)
        if not (tests and importable and own):
            return None
        usual = python.portable_command(["-m", "unittest", *_discovery(top, folder, files)], folder, files)
        return replace(usual, declared=True)

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        texts = [files.text(test) for test in tests]
        if own_way := django.command_for(folder, tests, files):
            for usual in python.possible_commands(own_way.words, folder, files, env):
                yield python.started_in(own_way.folder, usual, folder)
        elif any("unittest" in text for text in texts) and not any("import pytest" in text for text in texts):
            words = ["-m", "unittest", *_discovery(posixpath.dirname(tests[0]) or ".", folder, files)]
            yield from python.possible_commands(words, folder, files, env)

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        module = posixpath.relpath(wanted.file, folder).removesuffix(".py").replace("/", ".")
        return TestId(".".join([module, *wanted.names]), wanted.file, wanted.names)

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        words = text.split(".")
        for length in range(len(words), max(len(words) - 3, 0), -1):  # It may end in a class and a method.
            ending = f"/{'/'.join(words[:length])}.py"
            for path in test_files:
                if f"/{path}".endswith(ending):
                    return Wanted(path, tuple(words[length:]))
        return None

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._problems = PythonProblems(launch)
        self._report = launch.scratch / "unittest.jsonl"
        request = {
            "report": str(self._report),
            "files": [str(launch.root / file) for file in self.part.files],
            "only": self.part.tests,
            "stop": self.part.stop_at and asdict(self.part.stop_at),
        }
        launch.ask("TWINHOOK_UNITTEST", request)
        launch.add_to_path("PYTHONPATH", _PROBE, first=True)
        # A PYTHONPATH that the command sets for itself would replace ours.
        if isinstance(launch.command, str):
            launch.command = _probe_first(launch.command, shlex.quote(str(_PROBE)))
        else:
            launch.command = tuple(_probe_first(w, str(_PROBE)) if _SETS_PATH.match(w) else w for w in launch.command)

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        found: list[Passed | Problem] = []
        running: dict[int, dict[str, Any]] = {}
        stopped = False
        for event in events(self._report):
            match event["event"]:
                case "begin":
                    running[event["pid"]] = event
                case "passed":
                    found.append(Passed(self._id(event), event["seconds"]))
                case "problem":
                    found.append(self._problems.of(self._id(event), event))
                case "stopped":
                    stopped = True
                case "finish":
                    running.pop(event["pid"], None)
        if stopped:  # Django then ends its other workers in the middle of their tests.
            return replace(Reading.of_tests(found), stopped=True)
        return Reading.of_tests([*found, *(cut_short(self._id(last), exit) for last in running.values())])

    def _id(self, event: dict[str, Any]) -> TestId:
        file = event.get("file")
        return TestId(event["id"], self.launch.from_root(file) if file else "", event.get("names", ()))


def _discovery(home: str, folder: str, files: ProjectFiles) -> list[str]:
    """Give the arguments that find the tests in `home`. Plain discovery enters only packages."""
    if home == folder or files.is_file(f"{home}/__init__.py"):
        return []
    start = posixpath.relpath(home, folder)
    return ["discover", "-s", f"./{start}" if start.startswith("-") else start]


def _probe_first(text: str, probe: str) -> str:
    return _SETS_PATH.sub(lambda found: found[0] + probe + os.pathsep, text)
