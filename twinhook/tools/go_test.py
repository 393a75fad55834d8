"""`go test`, through its JSON events."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from twinhook.registry.shell import without
from twinhook.tools.events import parsed
from twinhook.tools.tool import Launch, Reading, Tool, cut_short
from twinhook.verdict.facts import Passed, Problem

_ASKED = ("-json", "-count=1")
_SWITCHES = re.compile(r"--?(v|x|a|race|msan|asan|short|cover|failfast|json|benchmem|fullpath|trimpath|buildvcs)$")
_KEPT = 20_000
_FRAMING = re.compile(r"^ *(=== [A-Z]+ |--- (FAIL|PASS|SKIP): ).*\n", re.MULTILINE)
_HEADING = re.compile(r"^ *--- FAIL: .*\n", re.MULTILINE)
_PANIC = re.compile(r"(panic|fatal error): (.*?)( \[recovered.*)?$")
_FRAME = re.compile(r"^\t(/.*\.go):\d+", re.MULTILINE)
_UNBUILT = re.compile(r"FAIL\s+(\S+) \[(build|setup) failed\]")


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


class GoTest(Tool):
    name = "go-test"
    listens = True
    reshapes = True

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] == "go" and without(words[1:4], valued=("-C",))[:1] == ["test"]

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._packages: dict[str, _Package] = defaultdict(_Package)
        self._found: list[Passed | Problem] = []
        self._build_errors: list[str] = []
        self._heard = False
        self._verbose = True
        self._doubt: str | None = None
        if not self.edit_arguments(self._arguments):
            focus = shlex.join([*self._focused_packages(), *self._focused_tests()])
            launch.intercept("go", f'[ "$1" != test ] || {{ shift; set -- test {" ".join(_ASKED)} "$@" {focus}; }}')

    def _arguments(self, args: list[str]) -> list[str]:
        after = args.index("test") + 1
        after += 2 if args[after : after + 1] == ["-C"] else 0  # It has to stay first.
        end = args.index("-args") if "-args" in args else len(args)
        own = args[after:end]
        self._verbose = "-v" in own or "-json" in own
        if packages := self._focused_packages():
            own = [*packages, *_options(own), *self._focused_tests()]
        return [*args[:after], *_ASKED, *own, *args[end:]]

    def _focused_packages(self) -> list[str]:
        files = self.launch.focus_in("go").files
        return list(dict.fromkeys(os.path.dirname(self.launch.root / file) for file in files))

    def _focused_tests(self) -> list[str]:
        names = [test.partition("::")[2].split("/") for test in self.launch.focus_in("go").tests]
        return (
            ["-run=" + "|".join("/".join(f"^{re.escape(part)}$" for part in name) for name in names)] if names else []
        )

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
            self._found.append(Problem(unbuilt[1], "broken", message="".join(self._build_errors) or line))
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
            self._found.append(Passed(f"{event['Package']}::{test}", event.get("Elapsed", 0)))
        return ""

    def _hear_package(self, name: str, action: str) -> str:
        if action not in ("pass", "fail", "skip"):
            return ""
        package = self._packages.pop(name, _Package())
        if action == "fail" and not any(known.id == name for known in self._found):
            self._found += list(self._problems(name, package, 1)) or [self._stopped(name, package, 1)]
        return self._held_back(package)

    def _held_back(self, package: _Package) -> str:
        """Without -v, go prints only what failed tests said, each under its name."""
        shown, package.shown = package.shown or self._verbose, True
        outputs = () if shown else package.output.values()
        return "".join("".join(_HEADING.findall(text)) + _FRAMING.sub("", text) for text in outputs)

    def _problems(self, name: str, package: _Package, exit: int | None) -> Iterator[Problem]:
        failed, running = _innermost(package.failed, package.running), _innermost(list(package.running), {})
        # A panic fails its test and then that test's parents, and may be printed under any of them.
        top = package.panicked_in.partition("/")[0] if package.panic and "goroutine " in package.trace else None
        family = [test for test in failed if test.partition("/")[0] == top]
        crashed = [*running, *family[-1:]] if top is None or "timed out" not in package.trace[:40] else running
        yield from (self._stopped(f"{name}::{test}", package, exit) for test in crashed)
        for test in failed:
            if test not in crashed:
                message = _FRAMING.sub("", package.output[test]).strip()
                yield Problem(f"{name}::{test}", "failure", message=message)

    def _stopped(self, test: str, package: _Package, exit: int | None) -> Problem:
        if not package.panic:
            return cut_short(test, exit)
        cause = package.panic[2]
        if cause.startswith("test timed out"):
            return Problem(test, "timeout", message=cause)
        root = f"{self.launch.root}/"
        files = [file.removeprefix(root) for file in reversed(_FRAME.findall(package.trace)) if file.startswith(root)]
        raises = ("runtime.Error", "Error", "panic") if cause.startswith("runtime error") else ("panic",)
        return Problem(test, "crash", "test", f"panic: {cause}", raises, tuple(dict.fromkeys(files)))

    def read(self, exit: int | None) -> Reading | None:
        if not self._heard:
            return None
        unfinished = self._packages.items()
        found = [*self._found, *(each for name, package in unfinished for each in self._problems(name, package, exit))]
        doubt = self._doubt or ("the events of go test stop early" if unfinished else None)
        said = "".join(self._held_back(package) for _, package in unfinished)
        return Reading.of_tests(found, None if exit is None else doubt, said)


def _innermost(tests: list[str], others: dict[str, None]) -> list[str]:
    """Less those that only hold another of them, or of `others`."""
    parents = {test[:at] for test in (*tests, *others) for at, letter in enumerate(test) if letter == "/"}
    return [test for test in dict.fromkeys(tests) if test not in parents]


def _options(args: list[str]) -> list[str]:
    """The arguments that name no package."""
    valued = [arg.startswith("-") and "=" not in arg and not _SWITCHES.match(arg) for arg in args]
    return [arg for arg, is_value in zip(args, [False, *valued], strict=False) if is_value or arg.startswith("-")]
