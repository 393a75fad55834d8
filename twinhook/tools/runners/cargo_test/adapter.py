"""`cargo test`. Its stable output is text, and an assertion is a panic like any other, so the source has to tell."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import without
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading, cut_short
from twinhook.tools.runners.cargo_test.program import ProgramOutput
from twinhook.tools.runners.cargo_test.targets import (
    DOC,
    id_in,
    is_integration_module,
    module_path,
    running_target,
    target_of,
)
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_RUNNING = re.compile(r" +Running (unittests )?(.+\.rs) \(.*?([^/]+)-[0-9a-f]+\)$")
_DOCTESTS = re.compile(r" +Doc-tests \S+$")
_BEGIN = re.compile(r"running \d+ tests?$")
_END = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed;")
_UNBUILT = re.compile(r"error(\[E\d+\])?: ")
_FAILED = "error: test failed, to rerun"
_WHOLE_RUN = TestId("cargo test")
_KEEP_GOING = "--no-fail-fast"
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
    """Reads the results that cargo's test programs print."""

    name = "cargo-test"
    language = "rust"
    settings = ("Cargo.toml", ".cargo/config.toml")
    last_lines = r"test result: .*"

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return [word for word in words[1:] if word[:1] not in "+-"][:1] in (["test"], ["t"])

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        manifest = join(folder, "Cargo.toml")
        if not files.is_file(manifest):
            return None
        is_workspace = "[workspace]" in files.text(manifest)
        return UsualCommand("cargo test --workspace" if is_workspace else "cargo test", declared=True)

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
        return id_in("::".join([*module_path(wanted.file), *wanted.names]), target="")

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        """A macro such as rstest's puts a test's cases in a module with the test's name."""
        path = (*module_path(wanted.file), *wanted.names)
        starts = range(1, len(test.names)) if is_integration_module(wanted.file) else (1,)
        return any(test.names[start : start + len(path)] == path for start in starts)

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        names = tuple(text.split("::"))
        for path in sorted(test_files, key=lambda path: -len(module_path(path))):
            module = module_path(path)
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
        self._program: ProgramOutput | None = None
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
            own = [*without(own, ("--lib", "--bins", "--tests", "--all-targets", DOC), ("--test",)), *targets]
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
            targets = [target_of(PurePosixPath(file), ProjectFiles(self.launch.root)) for file in self.part.files]
        targets = list(dict.fromkeys(targets))
        can_be_mixed = DOC not in targets or len(targets) == 1
        return targets if all(targets) and can_be_mixed else []

    def hear(self, line: str) -> str:
        text = line.rstrip("\n")
        if self._program is None:
            if _BEGIN.match(text):
                self._programs += 1
                self._program = ProgramOutput(self._next_target)
            elif running := _RUNNING.match(text):
                self._next_target = running_target(bool(running[1]), PurePosixPath(running[2]), running[3])
            elif _DOCTESTS.match(text):
                self._next_target = DOC
            elif not self._programs and not self._build_error and _UNBUILT.match(text):
                self._build_error = text
        elif end := _END.match(text):
            self._close(self._program, int(end[1]), int(end[2]))
            self._program = None
        elif text.startswith(_FAILED) and not self._program.is_quoting:
            # It died with no result, as by a stack overflow. Others may still follow it.
            self._found += [*self._program.passes(), cut_short(_WHOLE_RUN, exit=1)]
            self._program = None
        else:
            self._program.hear(text)
        return line

    def _close(self, program: ProgramOutput, passed: int, failed: int) -> None:
        if len(program.failed) != failed:
            self._doubt = f"cargo counts {failed} failed tests, but names {len(program.failed)}"
        self._unnamed_passes += max(passed - len(program.passed), 0)
        self._found += [*program.passes(), *program.problems(self.launch)]

    def read(self, exit: int | None) -> Reading | None:
        if not self._programs:
            return (
                Reading((Problem(TestId("cargo"), "broken", message=self._build_error),)) if self._build_error else None
            )
        found = self._found
        if program := self._program:
            found = [*found, *program.passes(), cut_short(_WHOLE_RUN, exit)]
        reading = Reading.of_tests(found, self._doubt)
        executed = (reading.executed or 0) + self._unnamed_passes
        return replace(reading, executed=executed, stopped=self._ends_early and bool(exit))
