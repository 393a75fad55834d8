"""`cargo test`. Its stable output is text, and an assertion is a panic like any other, so the source has to tell."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from twinhook.registry.shell import without
from twinhook.tools.tool import Launch, Reading, Tool, cut_short
from twinhook.verdict.facts import Passed, Problem

_BEGIN = re.compile(r"running \d+ tests?$")
_PASSED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. ok$")
_STARTED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. ")
_SECTION = re.compile(r"---- (.+) stdout ----$")
_PANIC = re.compile(r"thread '(.*)'(?: \(\d+\))? panicked at (.+):(\d+):(\d+):$")
_END = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed;")
_UNBUILT = re.compile(r"error(\[E\d+\])?: ")
_AFTER_MESSAGE = ("note: ", "stack backtrace:", "---- ", "failures:", "test ", "FAILED")
_ASSERTS = re.compile(r"([\w:]+::)?(debug_|prop_)?assert\w*!|(unwrap|expect)_err\(")
_ON_PURPOSE = re.compile(r"[\w:]+!")
_NEVER_ASSERTS = ("todo!", "unimplemented!", "unreachable!")
_KEPT = 20_000


class CargoTest(Tool):
    name = "cargo-test"
    listens = True

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] == "cargo" and [word for word in words[1:] if word[:1] not in "+-"][:1] in (["test"], ["t"])

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._found: list[Passed | Problem] = []
        self._unnamed_passes = 0
        self._build_error: str | None = None
        self._doubt: str | None = None
        self._programs = 0
        self._program: _Program | None = None
        self.edit_arguments(self._arguments)

    def _arguments(self, args: list[str]) -> list[str]:
        args = without(args, ("-q", "--quiet"))  # They hide the names of the tests that pass.
        focus = self.launch.focus_in("rust")
        if not (focus.files or focus.tests):
            return args
        end = args.index("--") if "--" in args else len(args)
        files = [PurePosixPath(file) for file in focus.files]
        targets = [f"--test={file.stem}" for file in files] if all(f.parent.name == "tests" for f in files) else []
        return [*args[:end], *targets, "--", *args[end + 1 :], *(["--exact", *focus.tests] if focus.tests else [])]

    def hear(self, line: str) -> str:
        text = line.rstrip("\n")
        if self._program is None:
            if _BEGIN.match(text):
                self._programs += 1
                self._program = _Program()
            elif not self._programs and not self._build_error and _UNBUILT.match(text):
                self._build_error = text
        elif end := _END.match(text):
            self._close(self._program, int(end[1]), int(end[2]))
            self._program = None
        else:
            self._program.hear(text)
        return line

    def _close(self, program: "_Program", passed: int, failed: int) -> None:
        if len(program.failed) != failed:
            self._doubt = f"cargo counts {failed} failed tests, but names {len(program.failed)}"
        self._unnamed_passes += max(passed - len(program.passed), 0)
        self._found += [*map(Passed, program.passed), *(self._problem(test, program) for test in program.failed)]

    def _problem(self, test: str, program: "_Program") -> Problem:
        said = program.sections.get(test, "")
        if "did not panic as expected" in said:
            return Problem(test, "failure", message="the test did not panic as expected")
        if "Couldn't compile the test" in said:
            return Problem(test, "broken", message="the example does not compile")
        if test not in program.panics:
            return Problem(test, "crash", message=said.strip() or "it failed without a panic")
        place, message = program.panics[test][0], "\n".join(program.panics[test][1])
        file, code = self._source(place[2], int(place[3]), int(place[4]))
        frames = (file,) if file else ()
        if message.startswith("assertion ") or _ASSERTS.match(code or ""):
            return Problem(test, "failure", "test", message, ("panic",), frames)
        # `panic!` is how a test says "fail" and also how code gives up, and another macro may hide either.
        unknown = _ON_PURPOSE.match(code) and not code.startswith(_NEVER_ASSERTS) if code else place[2][0] != "/"
        return Problem(test, "failure" if unknown else "crash", "test", message, ("panic",), frames, not unknown)

    def _source(self, name: str, line: int, column: int) -> tuple[str | None, str]:
        """The project's file that panicked, and its text from that place on. Names start at the workspace."""
        root = self.launch.root
        for folder in (self.launch.cwd, *self.launch.cwd.parents):
            if (path := Path(folder, name)).is_relative_to(root) and path.is_file():
                lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
                return str(path.relative_to(root)), "".join(lines[line - 1 : line])[column - 1 :]
        return None, ""

    def read(self, exit: int | None) -> Reading | None:
        if not self._programs:
            return Reading((Problem("cargo", "broken", message=self._build_error),)) if self._build_error else None
        found = self._found
        if program := self._program:
            found = [*found, *map(Passed, program.passed), cut_short("cargo test", exit)]
        reading = Reading.of_tests(found, self._doubt)
        return replace(reading, executed=(reading.executed or 0) + self._unnamed_passes)


class _Program:
    """The output of one test program, from "running 3 tests" to its result."""

    def __init__(self) -> None:
        self.passed: list[str] = []
        self.failed: list[str] = []
        self.sections: dict[str, str] = {}
        self.panics: dict[str, tuple[re.Match[str], list[str]]] = {}
        self._section: str | None = None
        self._started = ""
        self._message: list[str] | None = None
        self._listing = False

    def hear(self, line: str) -> None:
        if not line or line.startswith(_AFTER_MESSAGE):
            self._message = None
        if self._message is not None and len(self._message) < 200:
            self._message.append(line)
        if line == "failures:":  # Twice: before what the tests printed, and before their names.
            self.failed, self._listing = [], True
        elif self._listing and line.startswith("    "):
            self.failed.append(line[4:])
        elif section := _SECTION.match(line):
            self._section, self._listing = section[1], False
        elif self._section:
            self.sections[self._section] = (self.sections.get(self._section, "") + line + "\n")[-_KEPT:]
        elif passed := _PASSED.match(line):
            self.passed.append(passed[1])
        elif started := _STARTED.match(line):
            self._started = started[1]
        if panic := _PANIC.search(line):
            self._message = []
            test = panic[1] if panic[1] != "main" else self._section or self._started
            self.panics[test] = (panic, self._message)
