"""Work out what each control may reach from one tree, and keep a fence for it."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from twinhook.process.fence.rules import Attempts, FenceRules, system_folders
from twinhook.process.fence.self_test import require_fence
from twinhook.registry.model import Allow, Control
from twinhook.tools import caches
from twinhook.tools.python import ENVIRONMENTS
from twinhook.verdict.facts import Refused

if TYPE_CHECKING:
    from twinhook.process.fence.fence import Fence

_MOST_RECORDED = 20


class Fences:
    """The fences of one worker. Controls with the same rules share one, and with it their warm servers."""

    def __init__(self, root: Path, home: str) -> None:
        """`root` is the user's project, and `home` their home folder."""
        self._root = root
        self._home = os.path.realpath(home)
        self._rules: dict[object, FenceRules] = {}
        self._fences: dict[tuple[FenceRules | None, bool], Fence] = {}

    def close(self) -> None:
        for fence in self._fences.values():
            fence.close()

    def rules(
        self, control: Control, env: Callable[[], Mapping[str, str]], own: Sequence[Path], job: int
    ) -> FenceRules:
        """Give the rules for a control. `own` are the places that the tree needs written."""
        key = (control.allow, control.env, control.cwd, tuple(own), job)
        if key not in self._rules:
            self._rules[key] = self._new_rules(control.allow.for_job(job), env(), own)
        return self._rules[key]

    def with_rules(self, rules: FenceRules | None, traces: bool) -> "Fence":
        """Give the fence with these rules. Raises `NoFence` where there can be none."""
        require_fence()
        from twinhook.process.fence.fence import Fence  # Late: it can be imported only on Linux.

        if (rules, traces) not in self._fences:
            self._fences[rules, traces] = Fence(rules, traces)
        return self._fences[rules, traces]

    def refused(self, attempts: Attempts) -> Refused:
        """Spell what a fence refused as a registry would."""
        writes, servers = (list(found)[:_MOST_RECORDED] for found in (attempts.writes, attempts.connections))
        return Refused(tuple(map(self._short, writes)), tuple(map(self._short, servers)))

    def _new_rules(self, allow: Allow, env: Mapping[str, str], own: Sequence[Path]) -> FenceRules:
        tools = caches.cache_folders(env)
        servers = (self._real(each) if each.startswith(("/", "~", "./")) else each for each in allow.connect)
        return FenceRules(
            folders=(*system_folders(), *tools),
            paths=(*map(os.path.realpath, own), *map(self._real, allow.write)),
            protected=tuple(os.path.join(folder, name) for folder, cache in tools.items() for name in cache.protected),
            environments=tuple(caches.environments(env, (self._root / name for name in ENVIRONMENTS))),
            compiled=caches.COMPILED,
            servers=tuple(servers),
            unimportant=caches.UNIMPORTANT,
            fetchers=caches.FETCHERS,
        )

    def _real(self, path: str) -> str:
        if path.partition("/")[0] == "~":
            path = self._home + path[1:]
        return os.path.realpath(self._root / path)

    def _short(self, path: str) -> str:
        for folder, spelling in ((str(self._root), "./"), (self._home, "~/")):
            if path.startswith(f"{folder}/"):
                return spelling + path.removeprefix(f"{folder}/")
        return path
