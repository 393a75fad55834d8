"""`cargo test`. Its stable output is text, and an assertion is a panic like any other, so the source has to tell."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from twinhook.languages.files import FileKinds
from twinhook.languages.outline import Wanted
from twinhook.languages.rust import is_inline_test_line
from twinhook.languages.shell.calls import without
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading, cut_short
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_RUNNING = re.compile(r" +Running (unittests )?(.+\.rs) \(.*?([^/]+)-[0-9a-f]+\)$")
_DOCTESTS = re.compile(r" +Doc-tests \S+$")
_BEGIN = re.compile(r"running \d+ tests?$")
_PASSED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. ok$")
_STARTED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. ")
_SECTION = re.compile(r"---- (.+) stdout ----$")
_PANIC = re.compile(r"thread '(.*)'(?: \(\d+\))? panicked at (.+):(\d+):(\d+):$")
_END = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed;")
_UNBUILT = re.compile(r"error(\[E\d+\])?: ")
_AFTER_MESSAGE = ("note: ", "stack backtrace:", "---- ", "failures:", "test ", "FAILED")
_ASSERTS = re.compile(r"([\w:]+::)?(debug_|prop_)?assert\w*!|(unwrap|expect)_err\(")
_MACRO = re.compile(r"(?:[\w:]+::)?(\w+)!")
_NEVER_ASSERT = ("todo", "unimplemented", "unreachable")
_EXAMPLE = re.compile(r"(.+?\.(?:rs|md)) - .*\(line \d+\)")
_STANDARD_LIBRARY = ("/rustc/", "library/")
"""Where its files seem to lie. It guards its own arguments with `assert!`."""
_KEPT = 20_000
_DOC, _KEEP_GOING = "--doc", "--no-fail-fast"
_QUIET = ("-q", "--quiet")
"""They hide the names of the tests that pass."""
_IN_A_SCRIPT = """
PATH=${{PATH#"${{0%/*}}":}}
for word; do case $word in [+-]*) ;; *) break ;; esac; done
case $word in test | t)
    split=
    for word; do
        shift
        case $word in {dropped}) continue ;; --) set -- "$@" {own}; split=yes ;; esac
        set -- "$@" "$word"
    done
    [ -n "$split" ] || set -- "$@" {own} --
    set -- "$@" {filters}
esac
"""
"""Edits a call of cargo that a script makes. It first leaves PATH, so a cargo that a test starts is not edited."""


class CargoTest(Runner):
    name = "cargo-test"
    language = "rust"
    settings = ("Cargo.toml", ".cargo/config.toml")
    last_lines = r"test result: .*"
    listens = True

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return [word for word in words[1:] if word[:1] not in "+-"][:1] in (["test"], ["t"])

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        manifest = join(folder, "Cargo.toml")
        if not files.is_file(manifest):
            return None
        return UsualCommand("cargo test --workspace" if "[workspace]" in files.text(manifest) else "cargo test")

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        yield UsualCommand(("cargo", "test"))

    @classmethod
    def test_places(cls, words: Sequence[str]) -> list[str]:
        return []

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        return _id("::".join([*_module_path(wanted.file), *wanted.names]), target="")

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        """A macro such as rstest's puts a test's cases in a module with the test's name."""
        path = (*_module_path(wanted.file), *wanted.names)
        starts = range(1, len(test.names)) if _is_integration_module(wanted.file) else (1,)
        return any(test.names[start : start + len(path)] == path for start in starts)

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        names = tuple(text.split("::"))
        for path in sorted(test_files, key=lambda path: -len(_module_path(path))):
            module = _module_path(path)
            if names[: len(module)] == module and re.search(rf"\bfn {re.escape(names[-1])}\(", test_files[path]):
                return Wanted(path, names[len(module) :])
        return None

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._found: list[Passed | Problem] = []
        self._unnamed_passes = 0
        self._build_error: str | None = None
        self._doubt: str | None = None
        self._programs = 0
        self._program: _Program | None = None
        self._next_target = ""
        self._ends_early = False
        if not self.edit_arguments(self._arguments):
            # A script may call cargo for several targets in turn, so those are left to it.
            own = [_KEEP_GOING] if self._is_partial else []
            edits = {"dropped": " | ".join([*_QUIET, *own]), "own": shlex.join(own)}
            launch.intercept("cargo", _IN_A_SCRIPT.format(**edits, filters=shlex.join(self._filters())))

    @property
    def _is_partial(self) -> bool:
        return bool(self.part.files or self.part.tests)

    def _arguments(self, args: list[str]) -> list[str]:
        args = without(args, _QUIET)
        end = args.index("--") if "--" in args else len(args)
        own, for_tests = args[:end], args[end + 1 :]
        if not self._is_partial:
            # A test program cannot be stopped half-way, but by default cargo starts no other after a red one.
            self._ends_early = self.part.stop_at is not None and _KEEP_GOING in own
            return [*without(own, (_KEEP_GOING,)), *args[end:]] if self._ends_early else args
        if targets := self._targets():
            own = [*without(own, ("--lib", "--bins", "--tests", "--all-targets", _DOC), ("--test",)), *targets]
        return [*without(own, (_KEEP_GOING,)), _KEEP_GOING, "--", *for_tests, *self._filters()]

    def _filters(self) -> list[str]:
        """Give the arguments with which a test program runs only the part."""
        # rustdoc splits a filter at its spaces, so an example cannot be chosen by its id.
        if self.part.tests and not any(" " in test for test in self.part.tests):
            return ["--exact", *self.part.tests]
        if self.part.wanted and all(wanted.names for wanted in self.part.wanted):
            return ["::".join(wanted.names) for wanted in self.part.wanted]
        return []

    def _targets(self) -> list[str]:
        """Name the test programs that hold the part. If one is not known, name none, and all are built."""
        targets = [test.names[0] if test.names else "" for test in self.part.tests]
        if not (targets and all(targets)):
            targets = [_target(PurePosixPath(file), ProjectFiles(self.launch.root)) for file in self.part.files]
        targets = list(dict.fromkeys(targets))
        can_be_mixed = _DOC not in targets or len(targets) == 1
        return targets if all(targets) and can_be_mixed else []

    def hear(self, line: str) -> str:
        text = line.rstrip("\n")
        if self._program is None:
            if _BEGIN.match(text):
                self._programs += 1
                self._program = _Program(self._next_target)
            elif running := _RUNNING.match(text):
                self._next_target = _running_target(bool(running[1]), PurePosixPath(running[2]), running[3])
            elif _DOCTESTS.match(text):
                self._next_target = _DOC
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
        self._found += program.passes()
        self._found += [self._problem(_id(test, program.target), program) for test in program.failed]

    def _problem(self, test: TestId, program: "_Program") -> Problem:
        said = program.sections.get(test, "")
        if "did not panic as expected" in said:
            return Problem(test, "failure", message="the test did not panic as expected")
        if "Couldn't compile the test" in said:
            return Problem(test, "broken", message="the example does not compile")
        if test not in program.panics:
            return Problem(test, "crash", message=said.strip() or "it failed without a panic")
        found, message = program.panics[test][0], "\n".join(program.panics[test][1])
        place = self._place(found[2], int(found[3]), int(found[4]))
        # A test's own `unwrap` must not pass for a panic of the source that shares its file.
        frames = (place.file,) if place and not place.in_test else ()
        asserts = _asserts(message, place) if place else _asserts_elsewhere(message, found[2])
        outcome: Literal["failure", "crash"] = "crash" if asserts is False else "failure"
        return Problem(test, outcome, "test", message, ("panic",), frames, certain=asserts is not None)

    def _place(self, name: str, line: int, column: int) -> "_Place | None":
        """Find the project's code that panicked. The file's name starts at the workspace."""
        root = self.launch.root
        for folder in (self.launch.cwd, *self.launch.cwd.parents):
            if (path := Path(folder, name)).is_relative_to(root) and path.is_file():
                file, data = str(path.relative_to(root)), path.read_bytes()
                lines = data.decode("utf-8-sig", errors="replace").split("\n")
                code = "".join(lines[line - 1 : line])[column - 1 :]
                return _Place(file, code, FileKinds().is_test(file) or is_inline_test_line(data, line))
        return None

    def read(self, exit: int | None) -> Reading | None:
        if not self._programs:
            return (
                Reading((Problem(TestId("cargo"), "broken", message=self._build_error),)) if self._build_error else None
            )
        found = self._found
        if program := self._program:
            found = [*found, *program.passes(), cut_short(TestId("cargo test"), exit)]
        reading = Reading.of_tests(found, self._doubt)
        executed = (reading.executed or 0) + self._unnamed_passes
        return replace(reading, executed=executed, stopped=self._ends_early and bool(exit))


@dataclass(frozen=True)
class _Place:
    """Where in the project a panic began."""

    file: str
    code: str
    """The rest of that line."""
    in_test: bool


def _asserts(message: str, place: _Place) -> bool | None:
    """Say whether a panic in the project is an assertion. Gives None if that cannot be told."""
    if message.startswith("assertion ") or _ASSERTS.match(place.code):
        return True
    macro = _MACRO.match(place.code)
    if not (place.in_test and macro) or macro[1] in _NEVER_ASSERT or message.startswith("called `"):
        return False
    # `panic!` is how a test says "fail". Another macro may hide an assertion or an accident.
    return True if macro[1] == "panic" else None


def _asserts_elsewhere(message: str, file: str) -> bool | None:
    """The same for a panic whose source is not at hand. Only a dependency's path is absolute."""
    if file.startswith(_STANDARD_LIBRARY):
        return False
    if message.startswith("assertion "):
        return True
    return False if file.startswith("/") else None


def _id(text: str, target: str) -> TestId:
    """Make a test's id. Its first name is the option that chooses its test program, or is empty."""
    if example := _EXAMPLE.match(text):
        return TestId(text, example[1], [_DOC, text])
    return TestId(text, names=[target, *text.split("::")])


def _running_target(is_unit: bool, root: PurePosixPath, program: str) -> str:
    """Give the option that chooses a test program, from the root file and the name that cargo announces."""
    if is_unit:
        return {"src/lib.rs": "--lib", "src/main.rs": "--bins"}.get(str(root), "")
    # The program's name has `_` where the target's has `-`.
    name = next((each for each in (root.stem, root.parent.name) if each.replace("-", "_") == program), program)
    return f"--test={name}"


def _module_path(file: str) -> tuple[str, ...]:
    """Give the modules that the ids of a file's tests start with. The root of a crate has none."""
    names = PurePosixPath(file).with_suffix("").parts
    if "src" not in names:
        return ()
    inside = names[len(names) - names[::-1].index("src") :]
    is_root = inside in (("lib",), ("main",)) or inside[:1] == ("bin",)
    return () if is_root else tuple(name for name in inside if name != "mod")


def _is_integration_module(file: str) -> bool:
    """Say whether a file outside `src` may be a module of a larger test program, whose name its ids then start with."""
    return "src" not in PurePosixPath(file).parts


def _target(file: PurePosixPath, files: ProjectFiles) -> str:
    """Give the option that chooses the test program which a file is built into, or nothing if that is unclear."""
    manifest = files.nearest(str(file.parent), "Cargo.toml")
    if manifest is None:
        return ""
    crate = PurePosixPath(manifest).parent
    top, *rest = file.relative_to(crate).parts
    if top == "tests" and len(rest) == 1 and not re.search(r"autotests|\[\[test\]\]", files.text(manifest)):
        return f"--test={file.stem}"
    is_library = files.is_file(str(crate / "src/lib.rs")) and not files.is_file(str(crate / "src/main.rs"))
    return "--lib" if top == "src" and rest[:1] != ["bin"] and is_library else ""


class _Program:
    """The output of one test program, from "running 3 tests" to its result."""

    def __init__(self, target: str) -> None:
        self.target = target
        self.passed: list[str] = []
        self.failed: list[str] = []
        self.sections: dict[str, str] = {}
        self.panics: dict[str, tuple[re.Match[str], list[str]]] = {}
        self._section: str | None = None
        self._started = ""
        self._message: list[str] | None = None
        self._listing = False

    def passes(self) -> list[Passed]:
        return [Passed(_id(test, self.target)) for test in self.passed]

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
