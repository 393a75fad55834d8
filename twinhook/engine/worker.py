"""Observe one world after another, in one place."""

import functools
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from twinhook.commands.resolve import Resolved, resolve
from twinhook.engine.backends import Backends
from twinhook.engine.execution import Execution
from twinhook.engine.green_checks import GreenChecks
from twinhook.engine.place import Place
from twinhook.engine.reads import files_read
from twinhook.engine.session import Session
from twinhook.engine.warm_server import WarmServer
from twinhook.engine.world import WHOLE, Strategy, World
from twinhook.errors import NoFence
from twinhook.languages.shell.calls import Command
from twinhook.mutations.changes import Blob
from twinhook.process.backend import Backend
from twinhook.process.daemon import Daemon
from twinhook.process.fence.rules import Attempts, Fetching
from twinhook.process.group import argv
from twinhook.process.start import Start
from twinhook.registry.model import Control
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Isolation, Observation
from twinhook.workspace import kept_programs
from twinhook.workspace.original_reads import FileId
from twinhook.workspace.scratch import Scratch

P_co = TypeVar("P_co", bound=Place, covariant=True)


class Worker(Generic[P_co]):
    """Runs a control in a world, and gives what it saw. Whether a red counts is for a `Trial` to say."""

    def __init__(self, session: Session, place: P_co, job: int, overlay: Mapping[str, Blob | None]) -> None:
        """`job` is its number among the workers in use, from 1. The `overlay` is read in place of the tree's files."""
        self.session = session
        self.place = place
        self.root = place.root
        self.job = job
        self.green_checks = GreenChecks()
        self.warm_server = WarmServer(session, place.warm_cache)
        self._overlay = overlay
        self._backends = Backends(session, place, job)
        self._scratch = Scratch()
        self._has_fetched: set[Control] = set()
        self._resolved: dict[object, Resolved] = {}
        self._retries: defaultdict[Control, Counter[str]] = defaultdict(Counter)

    def close(self) -> None:
        self.warm_server.close()
        self._scratch.close()
        self._backends.close()

    def read(self, name: str) -> Blob | None:
        return self._overlay[name] if name in self._overlay else self.place.read(name)

    def resolved(self, control: Control, world: World | None = None) -> Resolved:
        """Say what a control runs in this tree. It is worked out once, while no edit is applied."""
        key = (control.bare, world.other_code if world else None)
        if key not in self._resolved:
            self._resolved[key] = resolve(control, ProjectFiles(self.root))
        return self._resolved[key]

    def backend(self, control: Control) -> Backend:
        return self._backends.of(control)

    def must_run_alone(self, control: Control) -> bool:
        """Say whether its worlds could get in the way of any other, with nobody there to see it."""
        return self.backend(control).may_collide_unseen and not control.separates_jobs

    def isolation(self, control: Control) -> Isolation:
        return self.backend(control).isolation or self.place.isolation

    def start(self, control: Control, command: Command, scratch: Path) -> Start:
        """Say how another command would be started in a control's folder, environment and backend."""
        backend = self.backend(control)
        start = Start(argv(command), self.root / control.cwd, self._backends.environment(control, backend))
        return backend.confine(start, scratch)

    def observe(self, control: Control, world: World, strategy: Strategy = WHOLE) -> Observation:
        """Apply a world, run the control in it, and restore. Raises `NotApplied` if the world cannot be made."""
        self.session.stop.check()
        self.session.progress.world(control.id, world.name)
        if world.changes:  # A server that is still starting must not read a mutant as its settings.
            self.warm_server.wait()
        self.place.prepare(control, world)
        self._start_daemon(control, self.resolved(control, world))
        with self.place.watching_originals(world) as opened:
            seen = self._run_noting_reads(control, world, strategy)
        if opened and (seen.exit == 0 or seen.passed):
            return replace(seen, escaped=self._read_by_control(opened, control, world, strategy))
        return seen

    def _start_daemon(self, control: Control, resolved: Resolved) -> None:
        """Start the daemon of a runner that has one. A run that started it would take it along as it ends."""
        runners = resolved.runners if resolved.direct else []
        command = runners[0].daemon_command(control.run or (), self.place.warm_cache) if runners else ()
        if command and self.backend(control).starts_warm:
            self.warm_server.start(self.start(control, command, self.root), Daemon)

    def _read_by_control(
        self, opened: Mapping[FileId, str], control: Control, world: World, strategy: Strategy
    ) -> tuple[str, ...]:
        """Run a world again with every `open` traced, to tell the control's reads of originals from an editor's."""
        if not (tracing := self._tracing(control)):
            return ()
        _, attempts = self._run(control, replace(world, name=f"{world.name}.reads"), Strategy(strategy.part), tracing)
        return tuple(dict.fromkeys(path for file, path in opened.items() if file in attempts.opened))

    def _tracing(self, control: Control) -> Backend | None:
        try:
            return self._backends.of(control, traces=True)
        except NoFence:
            return None

    def _run_noting_reads(self, control: Control, world: World, strategy: Strategy) -> Observation:
        tracing = self._tracing(control) if world.notes_reads and not control.is_wrapped else None
        began = time.time()
        seen, attempts = self._run_with_packages(control, world, strategy, tracing or self.backend(control))
        if not tracing:
            return seen
        return replace(seen, read=files_read(attempts.opened.values(), self.place, self.session.env, began))

    def _run_with_packages(
        self, control: Control, world: World, strategy: Strategy, backend: Backend
    ) -> tuple[Observation, Attempts]:
        """Run a world. If a tool has to download packages first, let it do so in an untouched run, once."""
        may_fetch = control.bare not in self._has_fetched and not world.other_code
        seen, attempts = self._run(control, world, strategy, backend, "stop" if may_fetch else "refuse")
        if not attempts.stopped_a_fetcher:
            return seen, attempts
        self._has_fetched.add(control.bare)
        fetch = World("fetch", touched=world.touched)
        fetched, _ = self._run(control, fetch, Strategy(strategy.part), backend, "allow")
        if world.changes and not is_green(fetched):  # What the mutant left behind must not earn it a catch.
            detail = "it was red in the run that fetched packages"
            return replace(fetched, outcome="broken", problems=(), detail=detail), attempts
        return self._run(control, world, strategy, backend)

    def _run(
        self, control: Control, world: World, strategy: Strategy, backend: Backend, fetching: Fetching = "refuse"
    ) -> tuple[Observation, Attempts]:
        """Run until the tools are launched in a way that works, and note what the run tried to reach."""
        while True:
            execution = self._execution(control, world, strategy, backend)
            with backend.watching(fetching) as attempts, self.session.turns.running(self.job, attempts):
                seen, to_retry = self.place.run(control, world, backend, execution.run)
            if not to_retry:
                return replace(seen, refused=self._backends.refused(attempts)), attempts
            self._retries[control.bare].update(to_retry)

    def _execution(self, control: Control, world: World, strategy: Strategy, backend: Backend) -> Execution:
        resolved, cwd = self.resolved(control, world), self.root / control.cwd
        env = self._backends.environment(control, backend)
        same_in_each_call = (self.root, control.id, world.name if world.changes else "")
        programs = functools.partial(kept_programs.folder_for, *same_in_each_call)

        def new_launch(scratch: Path) -> Launch:
            return Launch(
                command=resolved.command,
                env=dict(env),
                root=self.root,
                cwd=cwd,
                scratch=scratch,
                part=strategy.part,
                report=control.report,
                hook=control.pre_commit,
                touched=world.touched,
                retries=dict(self._retries[control.bare]),
                assigned=frozenset(resolved.assigned),
                direct=resolved.direct,
                runner_folders=resolved.runner_folders,
                has_setup=control.setup is not None,
                programs=None if backend.is_container else programs,
                daemon=self.place.warm_cache if backend.starts_warm and not backend.traces else None,
            )

        return Execution(self.session, control, resolved, world, strategy, backend, self._scratch, new_launch, cwd, env)
