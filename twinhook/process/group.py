"""Run a command, and end everything that it starts."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, Self

import psutil

from twinhook.errors import Interrupted
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.memory import MemoryWatch
from twinhook.process.native import processes
from twinhook.process.start import Start
from twinhook.process.stop import OutOfTime, Stop

Sink = Callable[[bytes], None]

_TICK = 0.05
_OUTPUT_AFTER_EXIT = 0.1
"""Seconds for which output is still read after the exit, as from `> >(tee log)`."""
_TIME_TO_CLEAN_UP = 5.0
_TIME_FOR_AN_ENGINE = 60.0
_LAST_OWN_STATUS = 124
"""A higher one may be that of a client which was interrupted, or has lost its engine."""


class Child(Protocol):
    """A started process, whether twinhook or a warm server is its parent."""

    pid: int

    def poll(self) -> int | None: ...


class Served:
    """A child that may hand its work to a `server`, whose memory then counts as its own."""

    def __init__(self, child: Child, server: "ProcessGroup") -> None:
        self.pid = child.pid
        self.server = server
        self._child = child

    def poll(self) -> int | None:
        return self._child.poll()


Spawn = Callable[[Start, int], Child]
"""Starts a process as the leader of a new session, with no input and all output going to a descriptor."""


def argv(command: str | Sequence[str]) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else list(command)


def spawn(start: Start, output: int) -> Child:
    return start.process(output)


class ProcessGroup:
    """Runs the commands of one step of a world. When it is left, none of their processes is alive."""

    def __init__(self, guardian: GuardianPipe, stop: Stop, beside: "ProcessGroup | None" = None) -> None:
        """The output of the group `beside` it is drained meanwhile."""
        self._guardian = guardian
        self.stop = stop
        self._mark = os.urandom(8).hex()
        self._leaders: list[Child] = []
        self._enders: dict[Child, Start] = {}
        self._last_command: Start | None = None
        self._pipes: dict[int, Sink] = {}
        self._drained = [self, beside] if beside else [self]

    def __enter__(self) -> Self:
        self._members = processes.Members(self._guardian.mark, self._mark, self._guardian.adopts)
        return self

    def __exit__(self, *_: object) -> None:
        self._end_work_elsewhere()
        self._members.end()
        for leader in self._leaders:
            leader.poll()
            self._guardian.release(leader.pid)
        self._members.close()
        give_up = time.monotonic() + _OUTPUT_AFTER_EXIT
        try:
            while self._pipes and time.monotonic() < give_up:
                self._read_output(_TICK)
        finally:  # An interrupt can end the search of the last output.
            for pipe in self._pipes:
                os.close(pipe)

    def start(self, start: Start, output: int, how: Spawn = spawn) -> Child:
        env = start.env | {self._guardian.mark: self._mark, "PWD": str(start.cwd)}
        leader = how(replace(start, env=env), output)
        self._members.add(leader.pid)
        self._leaders.append(leader)
        if start.if_cut_short:
            self._enders[leader] = Start(start.if_cut_short, Path(start.cwd.anchor), start.env)
        self._guardian.hold(leader.pid, self._enders[leader].as_note() if start.if_cut_short else None)
        return leader

    def at_end(self, start: Start) -> None:
        """Have a command run when the group ends, even if twinhook is killed."""
        self._last_command = start
        self._guardian.hold(self._mark, start.as_note())

    def run(
        self, start: Start, timeout: float, sink: Sink, how: Spawn = spawn, memory: MemoryWatch | None = None
    ) -> int | None:
        """Run a command and give its exit status: negative for a signal, or None at the time limit.

        What it started lives on. Raises `OutOfMemory` if this group and the one beside it pass the `memory` limit.
        """
        pipe, output = processes.new_pipe()
        self._pipes[pipe] = sink
        try:
            leader = self.start(start, output, how)
        except OSError as error:
            sink(f"{error.filename or start.argv[0]}: {error.strerror}\n".encode(errors="replace"))
            return 127 if isinstance(error, FileNotFoundError) else 126
        finally:
            os.close(output)
        limit, pause = time.monotonic() + timeout, 0.0001
        while (status := leader.poll()) is None:
            try:
                self.stop.check()
            except (Interrupted, OutOfTime):
                self._interrupt(leader)
                raise
            if memory:
                memory.check(self._members_and_neighbours)
            if time.monotonic() > limit:
                return None
            if pipe in self._pipes:
                self._read_output(_TICK)
            else:  # The end of its output is the usual sign that it is about to exit.
                self._read_output(pause)
                pause = min(pause * 1.5, _TICK)
        limit = time.monotonic() + _OUTPUT_AFTER_EXIT
        while pipe in self._pipes and time.monotonic() < limit:
            self._read_output(_TICK)
        return status

    def _end_work_elsewhere(self) -> None:
        for leader, ender in self._enders.items():
            if (status := leader.poll()) is None or status < 0 or status > _LAST_OWN_STATUS:
                ender.run_to_clean_up(_TIME_FOR_AN_ENGINE, self._guardian.mark)
        if self._last_command:
            self._last_command.run_to_clean_up(_TIME_FOR_AN_ENGINE, self._guardian.mark)
            self._guardian.release(self._mark)

    def _interrupt(self, leader: Child) -> None:
        """Do as Ctrl-C does in a terminal, and wait a while. Test runners then tear their fixtures down."""
        give_up = time.monotonic() + (_TIME_TO_CLEAN_UP if self._members.interrupt(leader.pid) else 0)
        while leader.poll() is None and time.monotonic() < give_up and not self.stop.is_urgent:
            self._read_output(0.01)

    def _read_output(self, wait: float) -> None:
        owners = {pipe: group for group in self._drained for pipe in group._pipes}
        if not owners:
            time.sleep(wait)
            return
        for pipe in processes.readable(owners, wait):
            if data := os.read(pipe, 1 << 20):
                owners[pipe]._pipes[pipe](data)
            else:
                del owners[pipe]._pipes[pipe]
                os.close(pipe)

    def _members_and_neighbours(self) -> list[psutil.Process]:
        servers = [leader.server for leader in self._leaders if isinstance(leader, Served)]
        return [process for group in [*self._drained, *servers] for process in group._members.find()]
