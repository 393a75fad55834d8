"""What the JavaScript tools share: loading a probe, finding their command, and reading a thrown value."""

import functools
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote

from twinhook.languages.outline import ANY, Wanted
from twinhook.languages.shell.calls import calls, spelled
from twinhook.output.quoted_source import plain
from twinhook.tools import runners_for, tool_of
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, upwards
from twinhook.tools.tool import Runner
from twinhook.tools.wrappers import unwrap
from twinhook.tools.wrappers.make.adapter import Make
from twinhook.tools.wrappers.npm.adapter import Package, packages_upwards
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

RELAY_SERVER = (
    "node",
    str(Path(__file__).resolve().parent / "probes/twinhook_relay_server.cjs"),
    "{channel}",
    "{mark}",
)
CONFIG_ENDINGS = ("js", "cjs", "mjs", "ts", "cts", "mts", "json")
_BETWEEN_TITLES = "(?: > | / | \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} )"
_FRAME = re.compile(r"^\s*at (?:.*?\(|async )?(file://(?:/(?=\w:))?)?((?:/|\w:[/\\]).*?):\d+:\d+\)?$", re.MULTILINE)
_MISSING_MODULE = ("MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND")
_NO_PLAIN_RUN = re.compile(r"(-[uw]|watch|dev|bench|--(watch|update|ui|debug|inspect|headed)(?!.*=false).*)$")
"""Words that make a tool wait for a person, or rewrite what its tests expect."""
_OWN_FILTER = re.compile(r"(?i)test-?name-?pattern|\s-t\b")
_LONGEST_PATTERN = 4000
"""It goes on a command line, which Windows limits."""
_ASSERTION_TYPES = {"AssertionError", "TestingLibraryElementError", "AssertError", "ExpectationError"}
"""Those of node:assert, chai and should.js; of Testing Library's queries; and of sinon's assertions and mocks."""
_WRONG_KIND_OF_VALUE = re.compile(r"expect\(.*\n\n(Matcher error: )?received (value |promise )?must ")
"""A matcher refuses what it is to judge, as in `expect(null).toBeInTheDocument()`."""


class NodeRunner(Runner):
    """A test runner whose tests have titles, inside suites that have titles too."""

    language = "javascript"
    reads_all_it_runs = True
    command: ClassVar[tuple[str, ...]]
    """How it is started if the project has no script for it."""
    package: ClassVar[str] = ""
    """The package that a project which uses it depends on."""
    imports: ClassVar[tuple[str, ...]] = ()
    """The modules that only its tests import."""
    after_file: ClassVar[str] = "::"
    separator: ClassVar[str] = " > "
    """What it prints between the titles in an id."""

    @classmethod
    def is_imported_by(cls, file: str, files: ProjectFiles) -> bool:
        return any(f"{quote}{module}{quote}" in files.text(file) for module in cls.imports for quote in "'\"")

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        package = Package(files, folder)
        if "test" in package.real_scripts:
            return None  # That script is found as a task.
        if any("test" in each.real_scripts for each in package.workspaces()):
            return UsualCommand(package.in_every_workspace("test"), declared=True)
        for name in package.real_scripts:
            if any(_calls_of(cls, package.scripts[name])):
                return UsualCommand(package.command(name), declared=True)
        if tests and (cls.is_imported_by(tests[0], files) or cls._is_set_up(folder, files)):
            return UsualCommand(shlex.join(("npx", "--no", "--", *cls.command) if cls.package else cls.command))
        return None

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        path = programs_on_path(folder, files, env)
        # A script's own words come first: they may hold a loader or a configuration that the tests need.
        package = Package.nearest(files, folder)
        for call in script_calls(cls, package, ("test", "")):
            yield UsualCommand(call, path, declared=True)
        if cls.is_imported_by(tests[0], files) or cls._is_set_up(folder, files):
            # So may the recipe of a script that only hands over to make.
            if [tool_of(call.words) for call in calls(package.scripts.get("test", ""))] == [Make]:
                yield UsualCommand(package.command("test"), declared=True)
            yield UsualCommand(cls.command, path)

    @classmethod
    def _is_set_up(cls, folder: str, files: ProjectFiles) -> bool:
        own_settings = [name for name in cls.settings if cls.name in name]
        depends = any(package.uses(cls.package) for package in packages_upwards(files, folder))
        return depends or files.nearest(folder, *own_settings) is not None

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        names = [name.replace(ANY, "*") for name in wanted.names]
        return cls._spelled(posixpath.relpath(wanted.file, folder), wanted.file, names)

    def id_in(self, path: str, names: Sequence[str] = ()) -> TestId:
        """Make the id of a test, a suite or a file that the probe has reported."""
        return self._spelled(self.launch.relative(path), self.launch.from_root(path), names)

    @classmethod
    def _spelled(cls, shown: str, file: str, names: Sequence[str]) -> TestId:
        return TestId(shown + cls.after_file + cls.separator.join(names) if names else shown, file, names)

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        if (
            test.file != wanted.file
            or not test.names
            or (test.names != wanted.names and test.names in wanted.unchanged)
        ):
            return False
        # A helper may put suites of its own around a test, and a typed id does not say where one title ends.
        titles = (re.split(_BETWEEN_TITLES, name) for name in wanted.names)
        patterns = (_BETWEEN_TITLES.join(map(re.escape, pieces)).replace(ANY, ".*") for pieces in titles)
        pattern = "".join(f"(?:.*{_BETWEEN_TITLES})?{each}(?:$|{_BETWEEN_TITLES})" for each in patterns)
        return re.match(pattern, " > ".join([*test.names, *test.case]), re.DOTALL) is not None

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        file, _, title = text.partition(cls.after_file)
        return Wanted(file, tuple(title.split(cls.separator))) if title and file in test_files else None

    def request(self, report: Path) -> dict[str, Any]:
        """Give what every probe is told: where to report, which part to run, and at which failure to stop."""
        request: dict[str, Any] = {"report": str(report), "files": None, "filesIn": {}}
        if stop := self.part.stop_at:
            spelling = {"folder": str(self.launch.cwd), "afterFile": self.after_file, "separator": self.separator}
            raises = stop.raises and stop.raises.rpartition(".")[2]
            request["stop"] = {"test": stop.test, "raises": raises, "assertions": sorted(_ASSERTION_TYPES), **spelling}
        if not self.part.files:
            return request
        root = self.launch.root
        files = [file for file in self.part.files if not self._is_anothers(file)]
        # Each workspace has a runner of its own, and a file belongs to the nearest one above it.
        homes = {file: next((each for each in upwards(file) if each in self.folders), None) for file in files}
        request["files"] = [str(root / file) for file in files]
        for folder in self.folders:
            request["filesIn"][str(root / folder)] = [str(root / f) for f in files if homes[f] in (folder, None)]
        return request

    def wanted_titles(self) -> str | None:
        """Give a JavaScript regex that at least the wanted tests match, unless it might replace the project's own."""
        part, launch = self.part, self.launch
        if not (part.spares_others and launch.direct and all(wanted.names for wanted in part.wanted)):
            return None
        files = ProjectFiles(launch.root)
        settings = (files.nearest(launch.from_root("."), name) or "" for name in self.settings)
        if any(map(_OWN_FILTER.search, (spelled(launch.command), *map(files.text, settings)))):
            return None
        titles = (re.split(f"{ANY}|{_BETWEEN_TITLES}", wanted.names[-1]) for wanted in part.wanted)
        either = "|".join(dict.fromkeys(r"[\s\S]*".join(map(escaped, pieces)) for pieces in titles))
        return f"(?:{either})" if 0 < len(either) <= _LONGEST_PATTERN else None

    @property
    def folders(self) -> list[str]:
        """The folder of each JavaScript runner that the control is known to start."""
        return [folder for language, folder in self.launch.runner_folders if language == self.language]

    def _is_anothers(self, file: str) -> bool:
        """Say whether a test file is written for another runner, in a control that starts several."""
        if len(self.folders) < 2:
            return False
        files = ProjectFiles(self.launch.root)
        owners = [each for each in runners_for(self.language) if each.is_imported_by(file, files)]
        return bool(owners) and type(self) not in owners


class NodeSubcommand(NodeRunner):
    """A runner that is the `test` command of a program which has others too."""

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return tuple(words[1:2]) == ("test",)

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        return super().test_places(words[1:])


def programs_on_path(folder: str, files: ProjectFiles, env: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Put the programs of the installed packages first on PATH, as a package script has them."""
    programs = [str(files.root / home / "node_modules/.bin") for home in upwards(folder)]
    return (("PATH", os.pathsep.join([*programs, *os.get_exec_path(env)])),)


def script_calls(tool: type, package: Package, starts: Sequence[str]) -> Iterator[str]:
    """List a tool's calls in the package scripts whose names begin with one of `starts`, the plainest name first."""
    names = (name for start in starts for name in sorted(package.scripts, key=len) if name.startswith(start))
    for name in dict.fromkeys(names):
        yield from _calls_of(tool, package.scripts[name])


def _calls_of(tool: type, script: str) -> Iterator[str]:
    for call in calls(script):
        words = unwrap(call.words)[1]
        if words and tool_of(words) is tool and not any(map(_NO_PLAIN_RUN.match, words)):
            yield spelled(call.words)


def preload(launch: Launch, probe: Path, request: dict[str, Any]) -> None:
    """Have every Node process load a probe. It finds its request in the variable that is named after its file."""
    path = re.sub(r'["\\]', r"\\\g<0>", _real_path(probe))
    option = f'--require "{path}"'
    if "NODE_OPTIONS" in launch.assigned:
        # The command would overwrite ours. Once the probe has left, its request is gone and it does nothing.
        launch.intercept("node", f'export NODE_OPTIONS="$NODE_OPTIONS "{shlex.quote(option)}')
    else:
        launch.env["NODE_OPTIONS"] = f"{launch.env.get('NODE_OPTIONS', '')} {option}".lstrip()
    launch.ask(probe.stem.upper(), request)


@functools.cache
def _real_path(probe: Path) -> str:
    return os.path.realpath(probe)


def thrown(test: TestId, error: dict[str, Any], root: Path, in_body: bool) -> Problem:
    """Make a test's problem from what the probes' `describe` made of the value that it threw."""
    types = [*error["types"], *(["ImportError"] if error["code"] in _MISSING_MODULE else [])]
    message = ": ".join([*types[:1], error["message"]])
    frames = own_files(error["stack"], root)
    return Problem(
        test, "failure" if in_body and _is_assertion(error) else "crash", "test", message, tuple(types), frames
    )


def _is_assertion(error: dict[str, Any]) -> bool:
    if error["matcher"] or error["code"] == "ERR_ASSERTION" or not _ASSERTION_TYPES.isdisjoint(error["types"]):
        return True
    return _WRONG_KIND_OF_VALUE.match(plain(error["message"])) is not None


def main_problem(problems: list[Problem]) -> Problem:
    """Choose among all that one test threw: an assertion in its body, if there is one."""
    return next((problem for problem in problems if problem.outcome == "failure"), problems[0])


def any_of(names: list[str]) -> str | None:
    """Make a JavaScript regex that matches just these names, if there are any."""
    return f"^(?:{'|'.join(map(escaped, names))})$" if names else None


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def own_files(stack: str, root: Path) -> tuple[str, ...]:
    """List the project's files in a stack, outermost first as in a Python traceback."""
    paths = (Path(unquote(path) if url else path) for url, path in reversed(_FRAME.findall(stack)))
    inside = (path.relative_to(root) for path in paths if path.is_relative_to(root))
    return tuple(dict.fromkeys(path.as_posix() for path in inside if "node_modules" not in path.parts))
