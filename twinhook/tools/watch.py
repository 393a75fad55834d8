"""Follow one run of a control, and read it into an observation."""

import codecs
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from twinhook.output.accidents import Accidents
from twinhook.output.after_runner import AfterRunner
from twinhook.output.log import Log
from twinhook.output.quoted_source import QuotedSourceFilter, plain
from twinhook.output.search import Search
from twinhook.tools.detect import detect
from twinhook.tools.outcome import outcome
from twinhook.tools.tool import Launch, Reading, Tool
from twinhook.verdict.facts import Observation, Sought

_BATCH = 1 << 20
_LONGEST_REPORT_LINE = 64 << 20
_READ_CLOSELY = 32 << 20
"""Past this many characters only the end is searched for accidents: that takes dozens of passes over the text."""
_UNKNOWN_FORM = (LookupError, TypeError, ValueError, AttributeError)
"""What an adapter raises on a report that lacks a field, or has one of another type."""


class Watch:
    """Making one prepares the launch. Then `feed` it the output, and `finish`."""

    def __init__(self, launch: Launch, sought: Iterable[Sought], log: Path) -> None:
        self._detected = detect(launch.control, launch.command, launch.cwd)
        self._misread: set[Tool] = set()
        launch.assigned, launch.direct = self._detected.assigned, self._detected.direct
        self._adapters = [adapter(launch) for adapter in self._detected.adapters]
        self._listeners = [adapter for adapter in self._adapters if adapter.listens]
        self._stumbles = Search(Sought(adapter.stumble) for adapter in self._adapters if adapter.stumble)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pending = bytearray()
        self._open_line = ""
        self._log = Log(log)
        self._echo = QuotedSourceFilter()
        self._search = Search(sought)
        self._accidents = Accidents(launch.root, launch.cwd)
        followed = () if self._detected.direct else [adapter.name for adapter in self._adapters]
        self._aftermath = AfterRunner(launch.root, launch.cwd, followed)
        self._shown = 0
        self._latest: deque[str] = deque(maxlen=4)

    @property
    def stumbled(self) -> bool:
        return bool(self._stumbles.found)

    def feed(self, data: bytes) -> None:
        self._pending += data
        if len(self._pending) < _BATCH:
            return
        text = self._open_line + self._decode(self._pending)
        self._pending.clear()
        whole, end, self._open_line = text.rpartition("\n")
        self._take(whole + end)
        if len(self._open_line) > (_LONGEST_REPORT_LINE if self._listeners else _BATCH):
            self._take(self._open_line)
            self._open_line = ""

    def finish(self, exit: int | None, seconds: float, baseline: Observation | None = None) -> Observation:
        """`exit` is None after a timeout. Accidents that the `baseline` printed too are its habit, and no news."""
        self._take(self._open_line + self._decode(self._pending, True))
        readings = {adapter: found for adapter in self._adapters if (found := self._read(adapter, exit)) is not None}
        reading = self._trusted(readings, exit)
        self._show(plain(reading.said))
        self._read_closely("".join(self._latest))
        for problem in reading.problems:
            self._search.look_in(plain(problem.message))
        usual = {problem.id for problem in baseline.problems} if baseline else set()
        direct = self._detected.direct and bool(readings)
        # Where a runner has explained its red, tracebacks in its output are those of the tests.
        accidents = [] if direct and reading.problems else [a for a in self._accidents.seen if a.id not in usual]
        red = [adapter.name for adapter, found in readings.items() if found.problems]
        late = [a for a in self._aftermath.accidents(accidents, red) if a.id not in usual]
        name, detail = outcome(exit, reading, accidents, None if direct else late)
        if name == "empty" and not any(adapter.runs_tests for adapter in readings):
            detail = "no file was checked"
        problems = [] if reading.not_understood else [*reading.problems, *accidents]
        return Observation(
            outcome=name,
            exit=exit,
            runner="+".join(adapter.name for adapter in readings) or "script",
            direct=direct,
            executed=reading.executed,
            problems=tuple(replace(problem, message=plain(problem.message)[:500]) for problem in problems),
            found=tuple(sorted(self._search.found, key=lambda sought: (sought.text, sought.regex))),
            given_up=tuple(self._search.given_up),
            detail=detail,
            passed=reading.passed,
            selection=reading.selection,
            lines=self._log.last(),
            seconds=seconds,
            log=self._log.save(),
        )

    def _read(self, adapter: Tool, exit: int | None) -> Reading | None:
        if adapter not in self._misread:
            with suppress(*_UNKNOWN_FORM):
                return adapter.read(exit)
        return Reading(not_understood=f"{adapter.name} reported in an unknown form")

    def _trusted(self, readings: dict[Tool, Reading], exit: int | None) -> Reading:
        """All readings as one, less whatever must not be credited."""
        explained = any(found.problems for adapter, found in readings.items() if not adapter.wraps)
        reading = _joined([found for adapter, found in readings.items() if not (adapter.wraps and explained)])
        tool, doubt = self._detected.tool, reading.not_understood
        if tool and not any(isinstance(adapter, tool) for adapter in readings):
            doubt = f"{tool.name} left no report"
        elif tool and self._detected.direct and exit and not tool.runs_tests and reading == Reading(said=reading.said):
            doubt = f"{tool.name} failed without naming a finding"
        return Reading(not_understood=doubt, said=reading.said) if doubt else reading

    def _take(self, text: str) -> None:
        text = plain(text)
        for adapter in self._listeners:
            *lines, rest = text.split("\n")
            heard = [self._hear(adapter, line + "\n") for line in lines]
            text = plain("".join(heard) + (self._hear(adapter, rest) if rest else ""))
        self._show(text)

    def _hear(self, adapter: Tool, line: str) -> str:
        try:
            return adapter.hear(line)
        except _UNKNOWN_FORM:
            self._misread.add(adapter)
            return line

    def _show(self, text: str) -> None:
        self._log.write(text)
        if self._search.wanting:
            self._search.feed(self._echo.said(text))
        if self._shown < _READ_CLOSELY:
            self._read_closely(text)
        elif text:
            self._latest.append(text)
        self._shown += len(text)

    def _read_closely(self, text: str) -> None:
        self._stumbles.feed(text)
        self._accidents.feed(text)
        self._aftermath.feed(text)


def _joined(readings: list[Reading]) -> Reading:
    """Adapters stack: a script may start several tools."""
    counts = [reading.executed for reading in readings if reading.executed is not None]
    return Reading(
        problems=tuple(problem for reading in readings for problem in reading.problems),
        passed=tuple(test for reading in readings for test in reading.passed),
        executed=sum(counts) if counts else None,
        not_understood=next((reading.not_understood for reading in readings if reading.not_understood), None),
        selection=tuple(test for reading in readings for test in reading.selection),
        said="".join(reading.said for reading in readings),
    )
