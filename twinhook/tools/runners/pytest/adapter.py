"""pytest, also under xdist or a wrapper script, through a plugin that the environment loads."""

import json
import os
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from twinhook import globs
from twinhook.languages.outline import Wanted
from twinhook.languages.python import INTERPRETER
from twinhook.process.native import processes
from twinhook.tools import python
from twinhook.tools.events import events
from twinhook.tools.launch import Launch, ServerSettings
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading, cut_short
from twinhook.tools.runners.python_problems import PythonProblems
from twinhook.tools.runners.unittest import django
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_PROBE = Path(__file__).parent / "probe"
_PLUGIN = "twinhook_pytest"
_WHOLE_RUN = TestId("pytest")
_INTERRUPTED, _INTERNAL_ERROR, _USAGE_ERROR = 2, 3, 4
_MAY_NAME_IT = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt", "requirements/*.txt")


class Pytest(Runner):
    """Reads pytest's results from its probe."""

    name = "pytest"
    language = "python"
    reads_all_it_runs = True
    keeps_files_loaded = True
    settings = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")
    retry_on = f'Error importing plugin "{_PLUGIN}"'
    last_lines = r"(=+ )?\d+ (failed|passed|errors?)\b.* in [\d.]+s.*|(FAILED|ERROR) \S+::.*"
    headings = ("= FAILURES =", "= ERRORS =")
    runs_any_file = True
    runs_whole_files = False
    valued_options = ("--ignore", "--deselect", "--rootdir", "--cov", "--junitxml", "-c", "-k", "-m", "-p", "-o", "-W")

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        if django.command_for(folder, tests, files):
            return None
        # pytest does not collect a `tests.py` unless it is named.
        all_unusual = all(Path(test).stem in ("test", "tests") for test in tests)
        named = [posixpath.relpath(test, folder) for test in tests] if all_unusual else []
        usual = python.portable_command(["-m", "pytest", *named], folder, files)
        return replace(usual, declared=_is_set_up(folder, tests, files)) if tests else None

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        if django.command_for(folder, tests, files):
            return
        yield from python.possible_commands(["-m", "pytest"], folder, files, env)
        yield UsualCommand(("pytest",), python.src_on_path(folder, files, env))

    @classmethod
    def arguments_from(cls, program: str, text: str, args: Sequence[str]) -> list[str] | None:
        return list(args) if "pytest.main(" in text else None

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        file, names, case = _parts(text)
        return Wanted(file, names, case=case) if names and file in test_files else None

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        whole = super().id_of(wanted, folder)
        return TestId(whole + "".join(f"[{case}]" for case in wanted.case), wanted.file, wanted.names, wanted.case)

    @classmethod
    def fork_server(
        cls, words: Sequence[str], cwd: Path, env: Mapping[str, str], settings: ServerSettings
    ) -> list[str]:
        if tuple(words[1:3]) == ("-m", "pytest"):
            interpreter, first_on_path, arguments = words[0], cwd, words[3:]
        elif os.path.basename(words[0]) == "pytest" and (found := processes.which(words[0], cwd, env)):
            script = Path(found)
            interpreter, first_on_path, arguments = python.first_line_of(script), script.resolve().parent, words[1:]
        else:
            return []
        if not INTERPRETER.match(os.path.basename(interpreter)):
            return []
        told = {
            "first_on_path": str(first_on_path),
            "projects": [str(settings.root), str(settings.origin)],
            "private": settings.root != settings.origin,
            "bytecode": str(settings.cache),
        }
        return [interpreter, str(_PROBE / "twinhook_pytest_server.py"), "{channel}", json.dumps(told), *arguments]

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._problems = PythonProblems(launch)
        self._report = launch.scratch / "pytest.jsonl"
        self._paths: dict[str, str] = {}
        if self.retries > 1:
            return  # The probe cannot be loaded at all.
        launch.ask("TWINHOOK_PYTEST", self._request())
        env = launch.env
        env.pop("TWINHOOK_PYTEST_OWNER", None)
        env["PYTEST_PLUGINS"] = ",".join(filter(None, (env.get("PYTEST_PLUGINS"), _PLUGIN)))
        launch.add_to_path("PYTHONPATH", _PROBE)
        if self.retries == 1:
            # The command sets a PYTHONPATH of its own. From 8.4 on, pytest's setting applies before plugins load.
            option = shlex.quote(f"pythonpath={shlex.quote(str(_PROBE))}")
            env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} -o {option}"

    def _request(self) -> dict[str, Any]:
        launch, part = self.launch, self.part
        return {
            "report": str(self._report),
            "root": str(launch.root),
            "addopts": launch.env.get("PYTEST_ADDOPTS"),
            "borrowed_pythonpath": self.retries == 1,
            "files": [str(launch.root / file) for file in part.files],
            # Nobody named these files, so one that the project's settings leave out is test data.
            "keep_ignoring": bool(part.wanted) and not any(wanted.named for wanted in part.wanted),
            "only": part.tests,
            "is_repeated": part.is_repeated,
            "names": sorted({name for test in part.tests for name in test.names}),
            "cases": [(wanted.file, wanted.names, wanted.case, wanted.rows) for wanted in part.wanted],
            "stop": part.stop_at and asdict(part.stop_at),
        }

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        problems: list[Problem] = []
        passed: dict[str, Passed] = {}
        began: set[str] = set()
        unfinished: dict[int, dict[str, Any]] = {}
        sessions, stopped = 0, False
        for event in events(self._report):
            match event["event"]:
                case "start":
                    unfinished[event["pid"]] = event
                case "session":
                    sessions += 1
                    unfinished[event["pid"]] = event
                case "begin":
                    began.add(event["id"])
                    unfinished[event["pid"]] = event
                case "passed":
                    passed[event["id"]] = Passed(self._id(event), event["seconds"])
                case "problem":
                    problems.append(self._problems.of(self._id(event), event))
                case "stopped":
                    stopped = True
                case "finish":
                    unfinished.pop(event["pid"], None)
                    problems += _unexplained(event["status"]) if not problems else []
        problems += [self._cut_short(last, exit) for last in unfinished.values()]
        if not sessions and not problems:
            return None  # Only asked for its version, or its help.
        failed = {problem.id for problem in problems if problem.outcome != "broken"}
        return Reading(
            problems=tuple(problems),
            passed=tuple(test for test in passed.values() if test.id not in failed),
            executed=len(passed.keys() | (failed & began)),
            stopped=stopped,
        )

    def _id(self, event: dict[str, Any]) -> TestId:
        if not event.get("id"):
            return _WHOLE_RUN
        _, names, case = _parts(event["id"])
        if event["file"] not in self._paths:
            self._paths[event["file"]] = self.launch.from_root(event["file"])
        return TestId(event["id"], self._paths[event["file"]], names, case)

    def _cut_short(self, last: dict[str, Any], exit: int | None) -> Problem:
        """Explain a pytest process that ended without its last event, by the last one that it did write."""
        if exit is not None and last["event"] == "start":
            return Problem(_WHOLE_RUN, "broken", message="it could not load its options or a conftest.py")
        return cut_short(self._id(last), exit)


def _parts(id: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """Split `file::Class::test[case]`. Before version 4, pytest put `()` after a class."""
    file, _, rest = id.partition("::")
    function, bracket, case = rest.partition("[")
    names = tuple(name for name in function.split("::") if name not in ("", "()"))
    return file, names, (case.removesuffix("]"),) if bracket else ()


def _unexplained(status: int) -> list[Problem]:
    if status == _INTERRUPTED:
        return [Problem(_WHOLE_RUN, "crash", message="the session was interrupted")]
    if status in (_INTERNAL_ERROR, _USAGE_ERROR):
        return [Problem(_WHOLE_RUN, "broken", message="a usage or internal error")]
    return []


def _is_set_up(folder: str, tests: Sequence[str], files: ProjectFiles) -> bool:
    """Say whether the project shows any sign of pytest."""
    own_files = (join(folder, name) for name in ("pytest.ini", "conftest.py", "tests/conftest.py"))
    settings = [join(folder, name) for name in globs.expand(files.root / folder, _MAY_NAME_IT)]
    return any(map(files.is_file, own_files)) or any("pytest" in files.text(path) for path in (*settings, *tests))
