"""Follow one run of a control, and read it into an observation."""

import codecs
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from twinhook.commands.resolve import Resolved
from twinhook.engine.outcome import outcome
from twinhook.output.after_runner import AfterRunner
from twinhook.output.log import Log
from twinhook.output.masking import Masker
from twinhook.output.quoted_source import plain
from twinhook.output.search import Search
from twinhook.tools import messages
from twinhook.tools.launch import Launch
from twinhook.tools.reading import Reading
from twinhook.tools.tool import Runner, Tool
from twinhook.verdict.facts import Observation, Passed, Problem, Sought
from twinhook.verdict.test_id import TestId

_BATCH = 1 << 20
_LONGEST_REPORT_LINE = 64 << 20
_READ_CLOSELY = 32 << 20
"""Past this many characters only the end is searched for accidents: that takes dozens of passes over the text."""
_UNKNOWN_FORM = (LookupError, TypeError, ValueError, AttributeError)
"""What a tool raises on a report that lacks a field, or has one of another type."""


class Watch:
    """Making one prepares the launch. Then `feed` it the output, and `finish`."""

    def __init__(self, launch: Launch, resolved: Resolved, sought: Iterable[Sought], log: Path, masker: Masker) -> None:
        self._masker = masker
        self._resolved = resolved
        self._part = launch.part
        self._misread: set[Tool] = set()
        self._tools = [tool(launch) for tool in resolved.tools]
        self._listeners = [tool for tool in self._tools if tool.listens]
        retry_signs = [Sought(tool.retry_on) for tool in self._tools if tool.retry_on]
        headings = [Sought(heading) for tool in self._tools for heading in tool.headings]
        self._signs = Search(retry_signs if resolved.direct else [*retry_signs, *headings])
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pending = bytearray()
        self._open_line = ""
        self._log = Log(log, masker.mask)
        self._quoted_source = messages.quoted_source_filter()
        self._search = Search(sought)
        new_accidents = partial(messages.accidents, launch.root, launch.cwd, resolved.shell_files)
        self._accidents = new_accidents()
        last_lines = {tool.name: tool.last_lines for tool in self._tools if tool.last_lines and not resolved.direct}
        self._after_runner = AfterRunner(last_lines, new_accidents)
        self._shown = 0
        self._latest: deque[str] = deque(maxlen=4)

    @property
    def to_retry(self) -> list[str]:
        """The tools whose launch did not work, and that have another way to try."""
        printed = {sought.text for sought in self._signs.found}
        return [tool.name for tool in self._tools if tool.retry_on in printed and tool.retries < tool.most_retries]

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
        readings = {tool: found for tool in self._tools if (found := self._read(tool, exit)) is not None}
        reading = self._trusted(readings, exit)
        self._show(plain(reading.said))
        self._read_closely("".join(self._latest))
        for problem in reading.problems:
            self._search.look_in(plain(problem.message))
        reading = self._masked_reading(reading)
        usual = {problem.id for problem in baseline.problems} if baseline else set()
        direct = self._resolved.direct and bool(readings)
        # Where a runner has explained its red, tracebacks in its output are those of the tests.
        printed = [] if direct and reading.problems else map(self._masked, self._accidents.seen)
        accidents = [accident for accident in printed if accident.id not in usual]
        red = [tool for tool, found in readings.items() if found.problems]
        late = [a for a in map(self._masked, self._scripts_own(accidents, red)) if a.id not in usual]
        name, detail = outcome(exit, reading, accidents, None if direct else late)
        if name == "empty" and not any(isinstance(tool, Runner) for tool in readings):
            detail = "no file was checked"
        problems = [] if reading.not_understood else [*reading.problems, *accidents]
        return Observation(
            outcome=name,
            exit=exit,
            runner="+".join(tool.name for tool in readings) or "script",
            direct=direct,
            executed=reading.executed,
            problems=tuple(replace(problem, message=problem.message[:500]) for problem in problems),
            found=tuple(sorted(self._search.found, key=lambda sought: (sought.text, sought.regex))),
            given_up=tuple(self._search.given_up),
            detail=detail,
            passed=reading.passed,
            selection=self._part.tests if self._part else (),
            stopped=reading.stopped,
            understood=not reading.not_understood,
            lines=self._log.last(),
            seconds=seconds,
            log=self._log.save(),
        )

    def _masked_reading(self, reading: Reading) -> Reading:
        passed = tuple(Passed(self._masker.mask_id(test.id), test.seconds) for test in reading.passed)
        return replace(reading, problems=tuple(map(self._masked, reading.problems)), passed=passed)

    def _masked(self, problem: Problem) -> Problem:
        # A script's accident is named by the line that it printed.
        id = TestId(self._masker.mask(problem.id)) if problem.kind == "script" else self._masker.mask_id(problem.id)
        return replace(problem, id=id, message=self._masker.mask(plain(problem.message)))

    def _scripts_own(self, accidents: list[Problem], red: list[Tool]) -> list[Problem]:
        """Keep the accidents that are surely no part of the output of the `red` tools, which reported problems."""
        printed = {sought.text for sought in self._signs.found}
        quoting = (tool for tool in red if tool.quotes_accidents)
        heard = [tool for tool in quoting if not tool.headings or printed.intersection(tool.headings)]
        finished = self._after_runner.finished
        if any(tool.name not in finished for tool in heard):
            return []
        return self._after_runner.seen if any(tool.name in finished for tool in red) else accidents

    def _read(self, tool: Tool, exit: int | None) -> Reading | None:
        if tool not in self._misread:
            with suppress(*_UNKNOWN_FORM):
                return tool.read(exit)
        return Reading(not_understood=f"{tool.name} reported in an unknown form")

    def _trusted(self, readings: dict[Tool, Reading], exit: int | None) -> Reading:
        """Join all readings into one, less whatever must not be credited."""
        explained = any(found.problems for tool, found in readings.items() if not tool.wraps)
        reading = _joined([found for tool, found in readings.items() if not (tool.wraps and explained)])
        tool, doubt = self._resolved.tool, reading.not_understood
        if tool and not any(isinstance(each, tool) for each in readings):
            doubt = f"{tool.name} left no report"
        elif (
            tool
            and self._resolved.direct
            and exit
            and not issubclass(tool, Runner)
            and reading == Reading(said=reading.said)
        ):
            doubt = f"{tool.name} failed without naming a finding"
        return Reading(not_understood=doubt, said=reading.said) if doubt else reading

    def _take(self, text: str) -> None:
        text = plain(text)
        for tool in self._listeners:
            *lines, rest = text.split("\n")
            heard = [self._hear(tool, line + "\n") for line in lines]
            text = plain("".join(heard) + (self._hear(tool, rest) if rest else ""))
        self._show(text)

    def _hear(self, tool: Tool, line: str) -> str:
        try:
            return tool.hear(line)
        except _UNKNOWN_FORM:
            self._misread.add(tool)
            return line

    def _show(self, text: str) -> None:
        self._log.write(text)
        if self._search.wanting:
            self._search.feed(self._quoted_source.said(text))
        if self._shown < _READ_CLOSELY:
            self._read_closely(text)
        elif text:
            self._latest.append(text)
        self._shown += len(text)

    def _read_closely(self, text: str) -> None:
        self._signs.feed(text)
        self._accidents.feed(text)
        self._after_runner.feed(text)


def _joined(readings: list[Reading]) -> Reading:
    """Join the readings, since a script may start several tools."""
    counts = [reading.executed for reading in readings if reading.executed is not None]
    return Reading(
        problems=tuple(problem for reading in readings for problem in reading.problems),
        passed=tuple(test for reading in readings for test in reading.passed),
        executed=sum(counts) if counts else None,
        not_understood=next((reading.not_understood for reading in readings if reading.not_understood), None),
        stopped=any(reading.stopped for reading in readings),
        said="".join(reading.said for reading in readings),
    )
