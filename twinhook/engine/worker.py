"""A tree to run worlds in, one at a time."""

import contextlib
import glob
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.engine.isolation import Isolator
from twinhook.engine.mutant_leaks import LeakWatch
from twinhook.engine.session import Session
from twinhook.errors import UsageError
from twinhook.mutations.changes import Blob, Changes
from twinhook.output.log import Log
from twinhook.process.group import ProcessGroup, Spawn, Start, spawn
from twinhook.process.sandbox import Namespaces
from twinhook.registry.model import Command, Control
from twinhook.tools.tool import Focus, Launch, Shortcut
from twinhook.tools.watch import Watch
from twinhook.verdict.facts import Isolation, Observation, Sought
from twinhook.workspace import files
from twinhook.workspace.copies import Copy

UNMEASURED_LIMIT = 3600.0
"""Seconds for a baseline, a setup or a teardown, when the control has no `timeout`."""
_ROUTES = 3


@dataclass(frozen=True)
class World:
    name: str
    changes: Changes = ()
    sought: tuple[Sought, ...] = ()
    baseline: Observation | None = None
    touched: tuple[str, ...] = ()
    focus: Focus | None = None
    shortcut: Shortcut | None = None


def time_limit(control: Control, baseline: Observation | None) -> float:
    return control.timeout or (20 * baseline.seconds + 30 if baseline else UNMEASURED_LIMIT)


def outputs_of(controls: Sequence[Control]) -> tuple[str, ...]:
    reports = (glob.escape(control.report) for control in controls if control.report)
    return tuple(dict.fromkeys((*(output for control in controls for output in control.outputs), *reports)))


@dataclass(frozen=True)
class _Services:
    """What `setup` and `teardown` run in."""

    group: ProcessGroup
    namespaces: Namespaces | None
    scratch: Path
    log: Log


class Worker:
    """In a refreshed private `copy`, or with none in the user's own tree."""

    def __init__(self, session: Session, copy: Copy | None = None) -> None:
        self.session = session
        self.copy = copy
        self._isolator = Isolator(session, copy)
        self._tree = copy.tree if copy else session.own_tree()
        self.root = self._tree.root
        self._leaks = None if copy else LeakWatch(self.root)
        self._routes: dict[str, int] = {}

    def read(self, name: str) -> Blob | None:
        if self.copy:
            self.copy.own(name)
        return self._tree.read(name)

    def isolation(self, control: Control) -> Isolation:
        return "sandbox" if self.session.sandbox else "wrap" if control.wrap else "copy" if self.copy else "in-place"

    def observe(self, control: Control, world: World, how: Spawn = spawn) -> Observation:
        """Apply a world, run the control in it, and restore. Raises `NotApplied` if the world cannot be made."""
        self.session.stop.check()
        self.session.progress.world(control.id, world.name)
        label, outputs = f"{control.id}:{world.name}", outputs_of([control])
        if self.copy and not set(outputs).issubset(self.copy.outputs):
            self._refresh(self.copy, outputs, world)
        if self.isolation(control) in ("sandbox", "wrap"):
            how = spawn  # Any other way of starting would go around the isolator.
        while True:
            try:
                with self._tree.applied(label, world.changes, outputs):
                    seen, stumbled = self._run_with_setup(control, world, how)
            finally:
                if self._leaks:
                    self.session.attention += self._leaks.leaks(label, world.changes)
            if control.rewrites and self.copy:
                self._refresh(self.copy, outputs, world)
            route = self._routes.get(control.id, 0)
            if not stumbled or route + 1 == _ROUTES:
                return seen
            self._routes[control.id] = route + 1

    def start(self, control: Control, command: Command, scratch: Path, env: dict[str, str] | None = None) -> Start:
        """How one of a control's commands is started here."""
        return self._isolator.start(control, command, scratch, env or self._isolator.environment(control))

    def _refresh(self, copy: Copy, outputs: Sequence[str], world: World) -> None:
        self.session.refresh(copy, outputs)
        for change in world.changes:
            copy.own(change.path)

    def _run_with_setup(self, control: Control, world: World, how: Spawn) -> tuple[Observation, bool]:
        if control.setup is None and control.teardown is None:
            return self._run(control, world, how, None)
        log = Log(self.session.logs.next(control.id, f"{world.name}.setup"))
        with self._services(control, log) as services:
            status = self._step(services, control, control.setup)
            if status == 0:
                return self._run(control, world, how, services)
        return _failed_setup(status, log), False

    @contextlib.contextmanager
    def _services(self, control: Control, log: Log) -> Iterator[_Services]:
        """What `setup` starts lives until `teardown`, which runs whatever happens."""
        session = self.session
        with (
            _scratch() as scratch,
            ProcessGroup(session.guardian, session.stop) as group,
            self._isolator.namespaces(group, scratch) as namespaces,
        ):
            services = _Services(group, namespaces, scratch, log)
            if control.teardown is not None:
                start = self.start(control, control.teardown, scratch)
                session.guardian.hold(str(scratch), {"argv": start.argv, "cwd": str(start.cwd), "env": start.env})
            try:
                yield services
            finally:
                group.stop = session.stop_teardown
                status = self._step(services, control, control.teardown)
                session.guardian.release(str(scratch))
                saved = log.save()
                if status != 0:
                    session.progress.notice(f"The teardown of {control.id} failed. Log: {saved}")

    def _step(self, services: _Services, control: Control, command: Command | None) -> int | None:
        if command is None:
            return 0
        env = self._isolator.environment(control)
        start = self._isolator.start(control, command, services.scratch, env, services.namespaces)
        return services.group.run(
            start, control.timeout or UNMEASURED_LIMIT, lambda data: services.log.write(data.decode(errors="replace"))
        )

    def _run(self, control: Control, world: World, how: Spawn, services: _Services | None) -> tuple[Observation, bool]:
        group, namespaces = (services.group, services.namespaces) if services else (None, None)
        # Not the folder of `setup`, which could leave a link where an adapter is about to write.
        with _scratch() as scratch:
            launch = self._launch(control, world, scratch)
            watch = Watch(launch, world.sought, self.session.logs.next(control.id, world.name))
            start = self._isolator.start(control, launch.command, scratch, launch.env, namespaces)
            limit, began = time_limit(control, world.baseline), time.monotonic()
            with ProcessGroup(self.session.guardian, self.session.stop, beside=group) as own:
                status = own.run(start, limit, watch.feed, how)
                seconds = time.monotonic() - began
            seen = watch.finish(status, seconds, world.baseline)
        return replace(seen, detail=f"still running after {limit:.3g} s") if status is None else seen, watch.stumbled

    def _launch(self, control: Control, world: World, scratch: Path) -> Launch:
        return Launch(
            control=control,
            command=control.run or ("pre-commit", "run", control.pre_commit or ""),
            env=self._isolator.environment(control),
            root=self.root,
            cwd=self.root / control.cwd,
            scratch=scratch,
            touched=world.touched,
            focus=world.focus,
            shortcut=world.shortcut,
            route=self._routes.get(control.id, 0),
        )


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    try:
        folder = Path(tempfile.mkdtemp(prefix="twinhook-"))
    except OSError as error:
        raise UsageError(f"Cannot make a temporary folder: {error}. Free some space, or set TMPDIR.") from error
    try:
        yield folder
    finally:
        # Before Python 3.11.8, TemporaryDirectory's own clean-up changes modes through links.
        with contextlib.suppress(OSError, RecursionError):
            files.delete(folder)


def _failed_setup(status: int | None, log: Log) -> Observation:
    if status is None:
        return Observation("timeout", None, detail="`setup` did not end in time", lines=log.last(), log=log.save())
    return Observation("broken", None, detail=f"`setup` failed with exit {status}", lines=log.last(), log=log.save())
