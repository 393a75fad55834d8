"""`go test`, through its JSON events."""

import contextlib
import os
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from twinhook.languages.go import handles_a_panic
from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import without
from twinhook.tools.events import parsed
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading, cut_short
from twinhook.tools.runners.go_test.build_tags import tags_for
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_ASKED = ("-json", "-count=1")
_SWITCHES = re.compile(r"--?(v|x|a|race|msan|asan|short|cover|failfast|json|benchmem|fullpath|trimpath|buildvcs)$")
_KEPT = 20_000
_FRAMING = re.compile(r"^ *(=== [A-Z]+ |--- (FAIL|PASS|SKIP): ).*\n", re.MULTILINE)
_HEADING = re.compile(r"^ *--- FAIL: .*\n", re.MULTILINE)
_PANIC = re.compile(r"(panic|fatal error): (.*?)( \[recovered.*)?$")
_RECOVERED = re.compile(r"^ *\S+\.go:\d+: test panicked: (.*)\n *goroutine ", re.MULTILINE)
"""A testify suite recovers a panic, and reports it as an error of the test."""
_REPORTED_AT = re.compile(r"^ *(\S+\.go):(\d+): ", re.MULTILINE)
_FRAME = re.compile(r"^ *\t(/.*\.go):\d+", re.MULTILINE)
_UNBUILT = re.compile(r"FAIL\s+(\S+) \[(build|setup) failed\]")
_CALLS_C = re.compile(rb"\._C(?<!\0net\._C)(?<!\0os/user\._C)2?func_")
"""The name of a cgo call in a program, other than those with which the standard library calls the system's."""


@dataclass
class _Package:
    """One run of one package's test program."""

    output: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    running: dict[str, None] = field(default_factory=dict)
    failed: list[str] = field(default_factory=list)
    panic: re.Match[str] | None = None
    panicked_in: str = ""
    trace: str = ""
    shown: bool = False


class GoTest(Runner):
    """Reads the events of `go test`, and prints them as the usual text."""

    name = "go-test"
    language = "go"
    settings = ("go.mod", "go.work")
    last_lines = r"FAIL(\t.*)?"
    runs_whole_files = False
    builds_folders = True
    reshapes = True

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return without(words[1:4], valued=("-C",))[:1] == ["test"]

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        if not files.is_file(join(folder, "go.mod")):
            return None
        return UsualCommand(shlex.join(["go", "test", *_tags_option(folder, (), files), "./..."]))

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        yield UsualCommand(("go", "test", *_tags_option(folder, tests, files)))

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        return [word.removesuffix("...") for word in words[2:] if word.startswith(".")]

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        package = posixpath.relpath(posixpath.dirname(wanted.file) or ".", folder)
        return _id(package, "/".join([*wanted.names, *wanted.case]))

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        """One run is of one package, so the package's name need not be compared."""
        own, asked = (*test.names[1:], *test.case), (*wanted.names, *wanted.case)
        return bool(own) and own[: len(asked)] == asked

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        package, _, title = text.partition("::")
        name, *subtests = title.split("/")
        for path in sorted(test_files, key=lambda path: -path.count("/")):
            is_inside = package == path or f"/{package}".endswith(posixpath.dirname(f"/{path}").rstrip("/"))
            if is_inside and f"func {name}(" in test_files[path]:
                return Wanted(path, (name,), case=tuple(subtests))
        return None

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._packages: dict[str, _Package] = defaultdict(_Package)
        self._found: list[Passed | Problem] = []
        self._build_errors: list[str] = []
        self._heard = False
        self._verbose = True
        self._doubt: str | None = None
        # It stops at any failure, so it is of no use where one certain test has to fail.
        self._fails_fast = self.part.stop_at is not None and self.part.stop_at.test is None and not self.part.tests
        self._asked = (*_ASKED, "-failfast") if self._fails_fast else _ASKED
        if not self.edit_arguments(self._arguments):
            part = shlex.join([*self._chosen_packages(), *self._chosen_tests()])
            launch.intercept("go", f'[ "$1" != test ] || {{ shift; set -- test {" ".join(self._asked)} "$@" {part}; }}')

    def _arguments(self, args: list[str]) -> list[str]:
        after = args.index("test") + 1
        after += 2 if args[after : after + 1] == ["-C"] else 0  # It has to stay first.
        end = args.index("-args") if "-args" in args else len(args)
        own = args[after:end]
        self._verbose = "-v" in own or "-json" in own
        if packages := self._chosen_packages():
            own = [*packages, *self._kept_program(packages), *_options(own), *self._chosen_tests()]
        return [*args[:after], *self._asked, *own, *args[end:]]

    def _kept_program(self, packages: list[str]) -> list[str]:
        """Linking is most of a short run, and go skips it if the program that `-o` names is of the same build."""
        is_one_program = self.part.tests and len(packages) == 1
        folder = self.launch.programs() if self.launch.programs and is_one_program else None
        if folder is None:
            return []
        program = folder / f"{posixpath.basename(packages[0])}.test"
        with contextlib.suppress(OSError):
            if _CALLS_C.search(program.read_bytes()):  # go cannot tell whether a C library has changed.
                return []
        return [f"-o={program}"]

    def _chosen_packages(self) -> list[str]:
        folders = [os.path.dirname(self.launch.root / file) for file in self.part.files]
        return list(dict.fromkeys(folders or [test.names[0] for test in self.part.tests]))

    def _chosen_tests(self) -> list[str]:
        paths = [(*test.names[1:], *test.case) for test in self.part.tests]
        paths += [(*wanted.names, *wanted.case) for wanted in self.part.wanted]
        if not paths or not all(paths):
            return []
        patterns = ("/".join(f"^{re.escape(name)}$" for name in path) for path in paths)
        return [f"-run={'|'.join(patterns)}"]

    def hear(self, line: str) -> str:
        event = parsed(line)
        if event is None or "Action" not in event:
            if line.startswith(('{"Time"', '{"ImportPath"')):
                self._doubt = "an event of go test was cut short"
            self._hear_build(line)  # Before Go 1.24 these were no events.
            return line
        self._heard = True
        if event["Action"].startswith("build-"):
            self._hear_build(event.get("Output", ""))
            return str(event.get("Output", ""))
        if event["Action"] == "output":
            return self._hear_output(self._packages[event["Package"]], event.get("Test", ""), event["Output"])
        return self._hear_test(event) if "Test" in event else self._hear_package(event["Package"], event["Action"])

    def _hear_build(self, line: str) -> None:
        if unbuilt := _UNBUILT.match(line):
            self._heard = True
            self._found.append(Problem(_id(unbuilt[1]), "broken", message="".join(self._build_errors) or line))
        elif re.match(r"\S+\.go:\d+:\d+: ", line) and not self._build_errors:
            self._build_errors.append(line)

    def _hear_output(self, package: _Package, test: str, text: str) -> str:
        if panic := _PANIC.match(text):
            package.panic, package.panicked_in, package.trace = panic, test, ""
        if package.panic and len(package.trace) < _KEPT:
            package.trace += text
        if not test:
            self._hear_build(text)
            return (self._held_back(package) if text.startswith("FAIL") else "") + text
        package.output[test] = (package.output[test] + text)[-_KEPT:]
        return text if self._verbose else ""

    def _hear_test(self, event: dict[str, Any]) -> str:
        package, test, action = self._packages[event["Package"]], event["Test"], event["Action"]
        if action in ("run", "cont"):
            package.running[test] = None
        elif action in ("pause", "pass", "skip", "fail"):
            package.running.pop(test, None)
        if action == "fail":
            package.failed.append(test)
        elif action in ("pass", "skip"):
            package.output.pop(test, None)
        if action == "pass":
            self._found.append(Passed(_id(event["Package"], test), event.get("Elapsed", 0)))
        return ""

    def _hear_package(self, name: str, action: str) -> str:
        if action not in ("pass", "fail", "skip"):
            return ""
        package = self._packages.pop(name, _Package())
        if action == "fail" and not any(known.id == name for known in self._found):
            self._found += list(self._problems(name, package, 1)) or [self._stopped(_id(name), package, 1)]
        return self._held_back(package)

    def _held_back(self, package: _Package) -> str:
        """Give what go prints without -v: what each failed test said, under its name."""
        shown, package.shown = package.shown or self._verbose, True
        outputs = () if shown else package.output.values()
        return "".join("".join(_HEADING.findall(text)) + _FRAMING.sub("", text) for text in outputs)

    def _problems(self, name: str, package: _Package, exit: int | None) -> Iterator[Problem]:
        failed, running = _innermost(package.failed, package.running), _innermost(list(package.running), {})
        # A panic fails its test and then that test's parents, and may be printed under any of them.
        top = package.panicked_in.partition("/")[0] if package.panic and "goroutine " in package.trace else None
        family = [test for test in failed if test.partition("/")[0] == top]
        crashed = [*running, *family[-1:]] if top is None or "timed out" not in package.trace[:40] else running
        yield from (self._stopped(_id(name, test), package, exit) for test in crashed)
        for test in failed:
            if test not in crashed:
                yield self._failed(_id(name, test), _FRAMING.sub("", package.output[test]).strip())

    def _failed(self, test: TestId, output: str) -> Problem:
        if recovered := _RECOVERED.search(output):
            return self._panicked(test, recovered[1], output[recovered.start() :])
        return Problem(test, "failure", message=output, certain=not self._reports_a_panic(test, output))

    def _reports_a_panic(self, test: TestId, output: str) -> bool:
        """Say whether a test has recovered from a panic itself, and failed by passing it to `t.Error`."""
        # go names the package and the file, but not the folder. That is some end of the package's path.
        parts = test.names[0].split("/")
        folders = [
            base.joinpath(*parts[at:]) for base in (self.launch.cwd, self.launch.root) for at in range(len(parts) + 1)
        ]
        for name, line in _REPORTED_AT.findall(output)[:1]:
            file = next((folder / name for folder in folders if (folder / name).is_file()), None)
            if file and b"recover()" in (data := file.read_bytes()) and handles_a_panic(data, int(line)):
                return True
        return "runtime error: " in output

    def _stopped(self, test: TestId, package: _Package, exit: int | None) -> Problem:
        if not package.panic:
            return cut_short(test, exit)
        cause = package.panic[2]
        if cause.startswith("test timed out"):
            return Problem(test, "timeout", message=cause)
        return self._panicked(test, cause, package.trace)

    def _panicked(self, test: TestId, cause: str, trace: str) -> Problem:
        root = f"{self.launch.root}/"
        files = [file.removeprefix(root) for file in reversed(_FRAME.findall(trace)) if file.startswith(root)]
        raises = ("runtime.Error", "Error", "panic") if cause.startswith("runtime error") else ("panic",)
        return Problem(test, "crash", "test", f"panic: {cause}", raises, tuple(dict.fromkeys(files)))

    def read(self, exit: int | None) -> Reading | None:
        if not self._heard:
            return None
        unfinished = self._packages.items()
        found = [*self._found, *(each for name, package in unfinished for each in self._problems(name, package, exit))]
        doubt = self._doubt or ("the events of go test stop early" if unfinished else None)
        said = "".join(self._held_back(package) for _, package in unfinished)
        reading = Reading.of_tests(found, None if exit is None else doubt, said)
        return replace(reading, stopped=self._fails_fast and bool(exit))


def _id(package: str, test: str = "") -> TestId:
    if not test:
        return TestId(package, names=[package])
    name, *subtests = test.split("/")
    return TestId(f"{package}::{test}", names=[package, name], case=subtests)


def _innermost(tests: list[str], others: dict[str, None]) -> list[str]:
    """Leave out each test that only holds another of `tests` or of `others`."""
    parents = {test[:at] for test in (*tests, *others) for at, letter in enumerate(test) if letter == "/"}
    return [test for test in dict.fromkeys(tests) if test not in parents]


def _options(args: list[str]) -> list[str]:
    """Keep the arguments that name no package."""
    valued = [arg.startswith("-") and "=" not in arg and not _SWITCHES.match(arg) for arg in args]
    return [arg for arg, is_value in zip(args, [False, *valued], strict=False) if is_value or arg.startswith("-")]


def _tags_option(folder: str, tests: Sequence[str], files: ProjectFiles) -> list[str]:
    tags = tags_for(folder, tests, files)
    return [f"-tags={','.join(tags)}"] if tags else []
