"""Run a control once in a tree that already holds its world: `setup`, the command, and `teardown`."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.commands.resolve import Resolved
from twinhook.engine.session import Session
from twinhook.engine.watch import Watch
from twinhook.engine.world import UNMEASURED_LIMIT, Strategy, World
from twinhook.languages.shell.calls import Command
from twinhook.output.log import Log
from twinhook.process.backend import Backend
from twinhook.process.group import ProcessGroup, argv, spawn
from twinhook.process.memory import MemoryWatch, OutOfMemory
from twinhook.process.start import Start
from twinhook.registry.model import Control
from twinhook.tools.launch import Launch
from twinhook.verdict.facts import Observation
from twinhook.workspace.scratch import Scratch


@dataclass(frozen=True)
class _Services:
    """What `setup` and `teardown` run in."""

    group: ProcessGroup
    backend: Backend
    folder: Path
    log: Log


@dataclass(frozen=True)
class Execution:
    """One run of a control, with all that it needs."""

    session: Session
    control: Control
    resolved: Resolved
    world: World
    strategy: Strategy
    backend: Backend
    scratch: Scratch
    new_launch: Callable[[Path], Launch]
    """Prepares the control's own command, given an empty folder for its reports."""
    cwd: Path
    env: dict[str, str]

    def run(self) -> tuple[Observation, list[str]]:
        """Give the observation, and the tools that want to be launched again in another way."""
        control = self.control
        memory = MemoryWatch(self.world.memory_limit(control))
        if control.setup is None and control.teardown is None and not self.backend.has_services:
            return self._run_command(self.backend, None, memory)
        log = Log(self.session.logs.next(control.id, f"{self.world.name}.setup"), self.session.masker.mask)
        with self._services(log) as services:
            try:
                status = self._run_step(services, control.setup, memory)
            except OutOfMemory:
                return self._out_of_memory(memory, log.last(), log.save()), []
            if status == 0:
                return self._run_command(services.backend, services.group, memory)
        return _failed_setup(status, log), []

    @contextlib.contextmanager
    def _services(self, log: Log) -> Iterator[_Services]:
        """Keep what `setup` starts alive until `teardown`, which runs whatever happens."""
        session, teardown = self.session, self.control.teardown
        with (
            self.scratch.folder() as folder,
            ProcessGroup(session.guardian, session.stop) as group,
            self.backend.with_services(group, folder) as backend,
        ):
            services = _Services(group, backend, folder, log)
            if teardown is not None:  # The guardian runs it if twinhook is killed.
                start = self.backend.confine(Start(argv(teardown), self.cwd, self.env), folder)
                session.guardian.hold(str(folder), start.as_note())
            try:
                yield services
            finally:
                group.stop = session.stop_teardown
                status = self._run_step(services, teardown)
                session.guardian.release(str(folder))
                saved = log.save()
                if status != 0:
                    session.progress.notice(f"The teardown of {self.control.id} failed. Log: {saved}")

    def _run_step(self, services: _Services, command: Command | None, memory: MemoryWatch | None = None) -> int | None:
        if command is None:
            return 0
        start = services.backend.confine(Start(argv(command), self.cwd, self.env), services.folder)
        limit = self.control.timeout or UNMEASURED_LIMIT
        return services.group.run(
            start, limit, lambda data: services.log.write(data.decode(errors="replace")), memory=memory
        )

    def _run_command(
        self, backend: Backend, services: ProcessGroup | None, memory: MemoryWatch
    ) -> tuple[Observation, list[str]]:
        session, world = self.session, self.world
        how = spawn if backend.is_container else self.strategy.spawn  # A warm server would go around the container.
        # Not the folder of `setup`, which could leave a link where an adapter is about to write.
        with self.scratch.folder() as folder:
            launch = self.new_launch(folder)
            log = session.logs.next(self.control.id, world.name)
            watch = Watch(launch, self.resolved, world.sought, log, session.masker)
            start = backend.confine(Start(argv(launch.command), self.cwd, launch.env), folder)
            limit, began = world.time_limit(self.control), time.monotonic()
            try:
                with ProcessGroup(session.guardian, session.stop, beside=services) as group:
                    status = group.run(start, limit, watch.feed, how, memory)
                    seconds = time.monotonic() - began
            except OutOfMemory:
                cut_short = watch.finish(None, time.monotonic() - began, world.baseline)
                ended = self._out_of_memory(memory, cut_short.lines, cut_short.log)
                return replace(ended, runner=cut_short.runner, seconds=cut_short.seconds), []
            seen = replace(watch.finish(status, seconds, world.baseline), peak_memory=memory.peak)
        if status is None:
            seen = replace(seen, detail=f"still running after {limit:.3g} s")
        return seen, watch.to_retry

    def _out_of_memory(self, memory: MemoryWatch, lines: tuple[str, ...], log: str | None) -> Observation:
        """Give a crash with none of the failures that came before it, so that no `expect` can make a catch of it."""
        origin = "the control's `memory`" if self.control.memory else "the default; `memory` sets another"
        detail = f"ended at the memory limit of {memory.limit / 1e6:.0f} MB ({origin})"
        return Observation("crash", None, detail=detail, lines=lines, log=log, peak_memory=memory.peak)


def _failed_setup(status: int | None, log: Log) -> Observation:
    if status is None:
        return Observation("timeout", None, detail="`setup` did not end in time", lines=log.last(), log=log.save())
    return Observation("broken", None, detail=f"`setup` failed with exit {status}", lines=log.last(), log=log.save())
