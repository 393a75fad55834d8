"""Run a control in one world after another, in one tree."""

import contextlib
import functools
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from twinhook import globs
from twinhook.commands.resolve import Resolved, resolve
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.engine.in_place import InPlace
from twinhook.engine.isolation import Isolator
from twinhook.engine.session import Session
from twinhook.engine.watch import Watch
from twinhook.engine.world import UNMEASURED_LIMIT, World
from twinhook.git.copy_repository import main_checkout
from twinhook.languages.shell.calls import Command
from twinhook.mutations.changes import Blob, Stale
from twinhook.output.log import Log
from twinhook.process.fence.rules import Attempts, NoFence
from twinhook.process.group import ProcessGroup, Spawn, spawn
from twinhook.process.memory import MemoryWatch, OutOfMemory
from twinhook.process.sandbox import Namespaces
from twinhook.process.start import Start
from twinhook.registry.model import Control
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Isolation, Observation
from twinhook.workspace import kept_programs
from twinhook.workspace.copies import Copy, Snapshot
from twinhook.workspace.original_reads import FileId, OriginalReads
from twinhook.workspace.scratch import Scratch

if TYPE_CHECKING:
    from twinhook.process.fence.connections import Fetching
    from twinhook.process.fence.fence import Fence


def outputs_of(controls: Sequence[Control], root: Path | None = None) -> tuple[str, ...]:
    """Globs for all that the controls generate. Given the `root`, a report's folder counts only for its reports."""
    outputs = [output for control in controls for output in control.outputs]
    for report in filter(None, (control.report for control in controls)):
        from twinhook.tools.junit import REPORTS_IN_FOLDER  # Late: few controls have a report.

        is_folder = root is not None and os.path.isdir(root / report)
        pattern = f"{report}/" if is_folder else report
        outputs.append(globs.escape(pattern).removeprefix("./") + (REPORTS_IN_FOLDER if is_folder else ""))
    return tuple(dict.fromkeys(outputs))


@dataclass(frozen=True)
class _Services:
    """What `setup` and `teardown` run in."""

    group: ProcessGroup
    namespaces: Namespaces | None
    scratch: Path
    log: Log


class Worker:
    """Runs worlds in a private `copy` that has been refreshed, or with none in the user's own tree."""

    def __init__(self, session: Session, copy: Copy | None = None) -> None:
        self.session = session
        self.copy = copy
        self._isolator = Isolator(session, copy)
        self._place = copy or InPlace(session)
        self._tree = self._place.tree
        self.root = self._tree.root
        self.warm_cache = copy.warm_cache if copy else session.state.folder / "warm"
        self._fence: Fence | None = None
        """The one that the present run is in."""
        self._has_fetched: set[Control] = set()
        self.ignored_files = IgnoredFiles(session.root)
        self._originals = OriginalReads([session.root, *filter(None, [main_checkout(session.root)])] if copy else [])
        session.held.callback(self._originals.close)
        self._scratch = Scratch()
        session.held.callback(self._scratch.close)
        self._resolved: dict[Control, Resolved] = {}
        self._retries: defaultdict[Control, Counter[str]] = defaultdict(Counter)
        self._shown: tuple[object, ...] | None = None
        """What the copy was last brought to, as long as nothing has run in it since."""
        self._unlike_origin: Sequence[str] = ()
        self._green_since_change: set[Control] | None = None
        """None until the first world with changes."""

    @property
    def job(self) -> int:
        """Its number among the workers that are in use, from 1."""
        return self._isolator.job

    @job.setter
    def job(self, number: int) -> None:
        self._isolator.job = number

    def show(self, snapshot: Snapshot | None, changed: Sequence[str] = (), outputs: Sequence[str] = ()) -> None:
        """Bring the copy to a snapshot, or to the work tree. `changed` are the files that hold old code in it."""
        assert self.copy, "the user's own tree is never refreshed"
        wanted = (snapshot, self.session.share)
        if snapshot is None or self._shown != wanted or not set(outputs).issubset(self.copy.outputs):
            self.copy.snapshot = snapshot
            self.session.refresh(self.copy, outputs)
        self._shown, self._unlike_origin = wanted, changed
        self._has_fetched.clear()
        self._resolved.clear()

    def resolved(self, control: Control) -> Resolved:
        """Say what a control runs in this tree. It is worked out once, while no mutation is applied."""
        key = control.bare
        if key not in self._resolved:
            self._resolved[key] = resolve(control, ProjectFiles(self.root))
        return self._resolved[key]

    def is_clean_for(self, control: Control) -> bool:
        """Say whether the control has been green here since the last mutant, which may have left something behind."""
        return self._green_since_change is None or control.bare in self._green_since_change

    def note_green(self, control: Control) -> None:
        if self._green_since_change is not None:
            self._green_since_change.add(control.bare)

    def read(self, name: str) -> Blob | None:
        if isinstance(self._place, InPlace):
            if name in self.session.overlay:
                return self.session.overlay[name]
            self._place.undo_returned_mutants(only=name)  # Or an edit would take one for the user's work.
        else:
            try:
                self._place.own(name)
            except OSError as error:
                raise Stale("missing-file", f"{name} cannot be read: {error.strerror}") from error
        return self._tree.read(name)

    def isolation(self, control: Control) -> Isolation:
        return "sandbox" if self.session.sandbox else "wrap" if control.wrap else "copy" if self.copy else "in-place"

    def is_fenced(self, control: Control) -> bool:
        return self._isolator.is_fenced(control)

    def is_confined(self, control: Control) -> bool:
        """Say whether the control runs inside a sandbox or a `wrap`."""
        return self.isolation(control) in ("sandbox", "wrap")

    def observe(self, control: Control, world: World, how: Spawn = spawn) -> Observation:
        """Apply a world, run the control in it, and restore. Raises `NotApplied` if the world cannot be made."""
        self.session.stop.check()
        self.session.progress.world(control.id, world.name)
        outputs = outputs_of([control], self.session.root)
        if self.copy and not set(outputs).issubset(self.copy.outputs):
            self.session.refresh(self.copy, outputs)
        if self.is_confined(control):
            how = spawn  # Any other way of starting would go around the isolator.
        self.resolved(control)
        self._shown = None
        if world.changes:
            self._green_since_change = set()
        changed = [*self._unlike_origin, *(change.path for change in world.changes)] if self.copy else []
        with self._originals.watching(changed) as opened:
            seen = self._run_fetching(control, world, outputs, how)
        if opened and (seen.exit == 0 or seen.passed):
            return replace(seen, escaped=self._read_by_control(opened, control, world, outputs))
        return seen

    def start(self, control: Control, command: Command, scratch: Path) -> Start:
        """How one of a control's commands is started here."""
        isolator = self._isolator
        return isolator.start(control, command, scratch, isolator.environment(control), isolator.fence(control))

    def _read_by_control(
        self, opened: Mapping[FileId, str], control: Control, world: World, outputs: Sequence[str]
    ) -> tuple[str, ...]:
        """Run a world again with every `open` traced, to tell the control's reads of originals from an editor's."""
        try:
            tracing = self._isolator.fence(control, traces=True)
        except NoFence:
            return ()
        _, attempts = self._run_fenced(control, replace(world, name=f"{world.name}.reads"), outputs, spawn, tracing)
        return tuple(dict.fromkeys(path for file, path in opened.items() if file in attempts.opened))

    def _run_fetching(self, control: Control, world: World, outputs: Sequence[str], how: Spawn) -> Observation:
        """Run a world. If a tool has to download packages first, let it do so in an untouched run, once."""
        fence = self._isolator.fence(control)
        may_fetch = control.bare not in self._has_fetched and not self._unlike_origin
        seen, attempts = self._run_fenced(control, world, outputs, how, fence, "stop" if may_fetch else "refuse")
        if not attempts.stopped_a_fetcher:
            return seen
        self._has_fetched.add(control.bare)
        untouched = World("fetch", touched=world.touched, part=world.part)
        fetched, _ = self._run_fenced(control, untouched, outputs, spawn, fence, "allow")
        if world.changes and not is_green(fetched):  # What the mutant left behind must not earn it a catch.
            return replace(fetched, outcome="broken", problems=(), detail="it was red in the run that fetched packages")
        return self._run_fenced(control, world, outputs, how, fence)[0]

    def _run_fenced(
        self,
        control: Control,
        world: World,
        outputs: Sequence[str],
        how: Spawn,
        fence: "Fence | None",
        fetching: "Fetching" = "refuse",
    ) -> tuple[Observation, Attempts]:
        """Run until the tools are launched in a way that works, and note what the fence refused."""
        self._fence = fence
        while True:
            with fence.watching(fetching) if fence else contextlib.nullcontext(Attempts()) as attempts:
                seen, must_retry = self._run_applied(control, world, outputs, how)
            if control.rewrites and self.copy:
                self.session.refresh(self.copy, outputs)
            if not must_retry:
                return replace(seen, refused=self._isolator.fences.refused(attempts)), attempts

    def _run_applied(
        self, control: Control, world: World, outputs: Sequence[str], how: Spawn
    ) -> tuple[Observation, bool]:
        work = functools.partial(self._run_with_setup, control, world, how)
        if isinstance(self._place, InPlace):
            return self._place.run(control.id, world.name, world.changes, outputs, work)
        for change in world.changes:  # A refresh may have made it a link to the user's file again.
            self._place.own(change.path)
        with self._tree.applied(f"{control.id}:{world.name}", world.changes, outputs):
            return work()

    def _run_with_setup(self, control: Control, world: World, how: Spawn) -> tuple[Observation, bool]:
        """Gives the observation, and whether a tool wants to be launched in another way."""
        memory = MemoryWatch(world.memory_limit(control))
        if control.setup is None and control.teardown is None:
            return self._run(control, world, how, None, memory)
        log = Log(self.session.logs.next(control.id, f"{world.name}.setup"), self.session.masker.mask)
        with self._services(control, log) as services:
            try:
                status = self._step(services, control, control.setup, memory)
            except OutOfMemory:
                return _out_of_memory(control, memory, log.last(), log.save()), False
            if status == 0:
                return self._run(control, world, how, services, memory)
        return _failed_setup(status, log), False

    @contextlib.contextmanager
    def _services(self, control: Control, log: Log) -> Iterator[_Services]:
        """What `setup` starts lives until `teardown`, which runs whatever happens."""
        session = self.session
        with (
            self._scratch.folder() as scratch,
            ProcessGroup(session.guardian, session.stop) as group,
            self._isolator.namespaces(group, scratch) as namespaces,
        ):
            services = _Services(group, namespaces, scratch, log)
            if control.teardown is not None:
                start = self.start(control, control.teardown, scratch)
                rules = start.fence and start.fence.rules and asdict(start.fence.rules)
                teardown = {"argv": start.argv, "cwd": str(start.cwd), "env": start.env, "fence": rules}
                session.guardian.hold(str(scratch), teardown)
            try:
                yield services
            finally:
                group.stop = session.stop_teardown
                status = self._step(services, control, control.teardown)
                session.guardian.release(str(scratch))
                saved = log.save()
                if status != 0:
                    session.progress.notice(f"The teardown of {control.id} failed. Log: {saved}")

    def _step(
        self, services: _Services, control: Control, command: Command | None, memory: MemoryWatch | None = None
    ) -> int | None:
        if command is None:
            return 0
        env = self._isolator.environment(control)
        start = self._isolator.start(control, command, services.scratch, env, self._fence, services.namespaces)
        limit = control.timeout or UNMEASURED_LIMIT
        return services.group.run(
            start, limit, lambda data: services.log.write(data.decode(errors="replace")), memory=memory
        )

    def _run(
        self, control: Control, world: World, how: Spawn, services: _Services | None, memory: MemoryWatch
    ) -> tuple[Observation, bool]:
        group, namespaces = (services.group, services.namespaces) if services else (None, None)
        # Not the folder of `setup`, which could leave a link where an adapter is about to write.
        with self._scratch.folder() as scratch:
            launch = self._launch(control, world, scratch)
            log = self.session.logs.next(control.id, world.name)
            watch = Watch(launch, self.resolved(control), world.sought, log, self.session.masker)
            start = self._isolator.start(control, launch.command, scratch, launch.env, self._fence, namespaces)
            limit, began = world.time_limit(control), time.monotonic()
            try:
                with ProcessGroup(self.session.guardian, self.session.stop, beside=group) as own:
                    status = own.run(start, limit, watch.feed, how, memory)
                    seconds = time.monotonic() - began
            except OutOfMemory:
                cut_short = watch.finish(None, time.monotonic() - began, world.baseline)
                ended = _out_of_memory(control, memory, cut_short.lines, cut_short.log)
                return replace(ended, runner=cut_short.runner, seconds=cut_short.seconds), False
            seen = replace(watch.finish(status, seconds, world.baseline), peak_memory=memory.peak)
        if status is None:
            seen = replace(seen, detail=f"still running after {limit:.3g} s")
        self._retries[control.bare].update(watch.to_retry)
        return seen, bool(watch.to_retry)

    def _launch(self, control: Control, world: World, scratch: Path) -> Launch:
        resolved = self.resolved(control)
        same_in_each_run = (self.root, control.id, world.name if world.changes else "")
        programs = functools.partial(kept_programs.folder_for, *same_in_each_run)
        return Launch(
            command=resolved.command,
            env=self._isolator.environment(control),
            root=self.root,
            cwd=self.root / control.cwd,
            scratch=scratch,
            part=world.part,
            report=control.report,
            hook=control.pre_commit,
            touched=world.touched,
            retries=dict(self._retries[control.bare]),
            assigned=frozenset(resolved.assigned),
            direct=resolved.direct,
            runner_folders=resolved.runner_folders,
            has_setup=control.setup is not None,
            programs=None if self.is_confined(control) else programs,
        )


def _failed_setup(status: int | None, log: Log) -> Observation:
    if status is None:
        return Observation("timeout", None, detail="`setup` did not end in time", lines=log.last(), log=log.save())
    return Observation("broken", None, detail=f"`setup` failed with exit {status}", lines=log.last(), log=log.save())


def _out_of_memory(control: Control, memory: MemoryWatch, lines: tuple[str, ...], log: str | None) -> Observation:
    """A crash with none of the failures that came before it, so that no `expect` can make a catch of it."""
    origin = "the control's `memory`" if control.memory else "the default; `memory` sets another"
    detail = f"ended at the memory limit of {memory.limit / 1e6:.0f} MB ({origin})"
    return Observation("crash", None, detail=detail, lines=lines, log=log, peak_memory=memory.peak)
