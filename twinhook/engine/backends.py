"""Choose the backend for each control in one tree: the sandbox, its `wrap` or `container`, the fence, or none."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from twinhook.engine.place import Place
from twinhook.engine.session import Session
from twinhook.errors import UsageError
from twinhook.git import copy_repository
from twinhook.locate import git_dir
from twinhook.process import system
from twinhook.process.backend import Backend
from twinhook.process.compose import ComposeProject, InService
from twinhook.process.container import Access, InContainer, engine_among
from twinhook.process.fence.native import SystemFences, fences
from twinhook.process.fence.rules import Attempts, FenceRules, system_folders
from twinhook.process.sandbox import Sandbox
from twinhook.process.wrap import Wrap
from twinhook.registry.model import JOB, Container, Control
from twinhook.tools import caches, toolchain
from twinhook.tools.copy_environment import IMPORT_PATHS
from twinhook.tools.python import ENVIRONMENTS
from twinhook.verdict.facts import Refused

_MOST_RECORDED = 20


class Backends:
    """The backends of one worker."""

    def __init__(self, session: Session, place: Place, job: int) -> None:
        """Raises at once if the session asks for a sandbox that cannot be started here."""
        self._session = session
        self._place = place
        self._job = job
        self._outermost = self._sandbox() if session.sandbox else Backend(session.env)
        self._rules: dict[object, FenceRules] = {}
        self._projects: dict[object, ComposeProject] = {}
        self._fences: SystemFences | None = None

    def close(self) -> None:
        if self._fences:
            self._fences.close()

    def of(self, control: Control, traces: bool = False) -> Backend:
        """Give a control's backend. One that `traces` also notes every file that is opened. May raise `NoFence`."""
        backend, rules = self._outermost, None
        if control.wrap:
            backend = Wrap(backend, control.wrap, self._place.root, dict(control.env))
        if control.container:
            backend = self._container(control, control.container)
        if control.fence and not (backend.is_container or self._session.may_go_unfenced):
            backend = Backend({**backend.env, **caches.QUIET})
            rules = self._rules_for(control, backend)
        if not (rules or traces):
            return backend
        self._fences = self._fences or fences()
        return self._fences.around(backend, rules, traces)

    def environment(self, control: Control, backend: Backend) -> dict[str, str]:
        """Give the environment of a control's commands."""
        usual = {**system.CONTROL_ENV, **backend.env, **caches.NO_CACHED_RESULTS, "TWINHOOK_JOB": str(self._job)}
        own = {name: value.replace(JOB, str(self._job)) for name, value in control.env}
        own |= {name: os.pathsep.join(system.entries(own[name])) for name in own.keys() & IMPORT_PATHS}
        if "PATH" in own:
            own["PATH"] = self._search_path(own["PATH"], usual, control)
        return self._place.environment(usual | own, control, backend)

    def refused(self, attempts: Attempts) -> Refused:
        """Spell what a fence refused as a registry would."""
        writes, servers = (list(found)[:_MOST_RECORDED] for found in (attempts.writes, attempts.connections))
        return Refused(tuple(map(self._short_path, writes)), tuple(map(self._short_path, servers)))

    def _search_path(self, written: str, usual: Mapping[str, str], control: Control) -> str:
        """Spell out a control's own PATH. The entry `$PATH` is the user's, and a relative one starts at its `cwd`."""
        users, cwd = usual.get("PATH", os.defpath), self._session.root / control.cwd
        folders = (
            users if each == "$PATH" else system.with_programs(str(cwd / each)) for each in system.entries(written)
        )
        return os.pathsep.join(folders)

    def _rules_for(self, control: Control, backend: Backend) -> FenceRules:
        key = (control.allow, control.env, control.cwd, tuple(self._place.shared_paths()))
        if key not in self._rules:
            self._rules[key] = self._new_rules(control, self.environment(control, backend))
        return self._rules[key]

    def _new_rules(self, control: Control, env: Mapping[str, str]) -> FenceRules:
        allow, tools = control.allow.for_job(self._job), caches.cache_folders(env)
        own = tuple(map(os.path.realpath, self._place.own_folders()))
        servers = (self._real_path(each) if each.startswith(("/", "~", "./")) else each for each in allow.connect)
        return FenceRules(
            folders=(*system_folders(), *tools),
            paths=(*own, *map(os.path.realpath, self._place.shared_paths()), *map(self._real_path, allow.write)),
            protected=tuple(os.path.join(folder, name) for folder, cache in tools.items() for name in cache.protected),
            environments=tuple(caches.environments(env, (self._session.root / name for name in ENVIRONMENTS))),
            compiled=caches.COMPILED,
            servers=tuple(servers),
            unimportant=caches.UNIMPORTANT,
            fetchers=caches.FETCHERS,
            uncontested=(*own, *tools),
            uncontested_pattern=caches.shared_temp(),
        )

    def _container(self, control: Control, container: Container) -> Backend:
        session, root, builds = self._session, self._place.root, self._place.sandbox_cache()
        if session.sandbox:
            raise UsageError("No container can be started inside the sandbox. Leave out --sandbox, or `container`.")
        engine = engine_among(container.engine, session.env)
        allowed = (Path(self._real_path(path)) for path in control.allow.for_job(self._job).write)
        mounts = [(each, each) for each in (root, builds, *self._place.shared_paths(), *filter(Path.exists, allowed))]
        mounts += [(root, Path(container.path))] if container.path else []
        borrowed = copy_repository.lent(copy_repository.common_dir(session.root)) if git_dir(session.root) else []
        # The copy links to the user's installed packages.
        access = Access(mounts, [session.root, *borrowed], builds, dict(control.env), container.network)
        if container.image:
            return InContainer(session.env, engine, [container.image], access)
        key, cwd = (container, control.cwd), session.root / control.cwd
        if key not in self._projects:
            self._projects[key] = ComposeProject.read(
                engine, str(container.service), container.compose, cwd, session.env
            )
        return InService(session.env, engine, self._projects[key], session.root, root, access)

    def _sandbox(self) -> Sandbox:
        session = self._session
        hidden, borrowed = [session.state.folder], []
        if git_dir(session.root):  # The repository's settings may hold a token, so only its objects are shown.
            hidden = [copy_repository.common_dir(session.root)]
            borrowed = copy_repository.lent(hidden[0])
        readable = [*toolchain.toolchain(session.env, session.root), session.root, *borrowed]
        hidden.append(toolchain.home_of(session.env))
        env = toolchain.sandbox_environment(session.env)
        return Sandbox(env, self._place.root, readable, hidden, self._place.sandbox_cache())

    @cached_property
    def _home(self) -> str:
        return os.path.realpath(toolchain.home_of(self._session.env))

    def _real_path(self, path: str) -> str:
        if path.partition("/")[0] == "~":
            path = self._home + path[1:]
        return os.path.realpath(self._session.root / path)

    def _short_path(self, path: str) -> str:
        for folder, spelling in ((str(self._session.root), "./"), (self._home, "~/")):
            if path.startswith(f"{folder}/"):
                return spelling + path.removeprefix(f"{folder}/")
        return path
