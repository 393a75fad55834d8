"""Build the command line and environment of a control: inside the fence, behind `wrap`, or in a sandbox."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from twinhook.engine.fences import Fences
from twinhook.engine.session import Session
from twinhook.git import copy_repository
from twinhook.languages.shell.calls import Command
from twinhook.locate import git_dir
from twinhook.process.group import ProcessGroup, argv
from twinhook.process.sandbox import Namespaces, Sandbox
from twinhook.process.start import Start
from twinhook.registry.model import JOB, Control
from twinhook.tools import caches, toolchain
from twinhook.tools.copy_environment import Relocation
from twinhook.workspace import kept_programs
from twinhook.workspace.copies import Copy

if TYPE_CHECKING:
    from twinhook.process.fence.fence import Fence

_PLACEHOLDER = re.compile(r"\{(copy|cwd|scratch|twinhook|env)\}")


class Isolator:
    def __init__(self, session: Session, copy: Copy | None) -> None:
        """Raises at once if the session asks for a sandbox that cannot be started here."""
        self._session = session
        self._copy = copy
        self._root = copy.root if copy else session.root
        self._sandbox = _sandbox(session, copy) if session.sandbox else None
        self.job = 1
        self.fences = Fences(session.root, str(toolchain.home_of(session.env)))
        session.held.callback(self.fences.close)

    def is_fenced(self, control: Control) -> bool:
        """Say whether the fence is around a control. `wrap` and the sandbox take its place."""
        return control.fence and not (self._sandbox or control.wrap or self._session.may_go_unfenced)

    def fence(self, control: Control, traces: bool = False) -> "Fence | None":
        """Give the fence to start a control in. For an unfenced control, one that `traces` refuses nothing."""
        if not self.is_fenced(control):
            return self.fences.with_rules(None, traces) if traces else None
        own = self._copy.writable if self._copy else _writable_in_place(self._session.root)
        return self.fences.with_rules(
            self.fences.rules(control, lambda: self.environment(control), own, self.job), traces
        )

    def environment(self, control: Control) -> dict[str, str]:
        usual = self._sandbox.env if self._sandbox else self._session.env
        usual = usual | (caches.QUIET if self.is_fenced(control) else {}) | {"TWINHOOK_JOB": str(self.job)}
        own = {name: value.replace(JOB, str(self.job)) for name, value in control.env}
        if "PATH" in own:
            own["PATH"] = _search_path(own["PATH"], usual, self._session.root / control.cwd)
        env = usual | own
        if not (copy := self._copy):
            return env
        builds = copy.sandbox_cache if self._sandbox else copy.builds
        main_checkout = copy_repository.main_checkout(copy.origin)
        relocation = Relocation(copy.origin, main_checkout, copy.root, copy.build_settings, copy.linked, builds)
        commands = "\n".join(" ".join(argv(command)) for command in (control.setup, control.run) if command)
        return relocation.environment(env, copy.root / control.cwd, commands, wrapped=bool(control.wrap))

    def start(
        self,
        control: Control,
        command: Command,
        scratch: Path,
        env: dict[str, str],
        fence: "Fence | None",
        namespaces: Namespaces | None = None,
    ) -> Start:
        cwd = self._root / control.cwd
        start = Start([*self._prefix(control, cwd, scratch, env), *argv(command)], cwd, env)
        if self._copy and (self._sandbox or control.wrap):
            self._copy.distrust()
        if self._sandbox:
            start = self._sandbox.around(start, self._root, scratch, namespaces)
        return replace(start, fence=fence)

    @contextlib.contextmanager
    def namespaces(self, services: ProcessGroup, folder: Path) -> Iterator[Namespaces | None]:
        with self._sandbox.namespaces(services, folder) if self._sandbox else contextlib.nullcontext() as namespaces:
            yield namespaces

    def _prefix(self, control: Control, cwd: Path, scratch: Path, env: dict[str, str]) -> list[str]:
        """Fill in the control's `wrap`. A word with `{env}` is repeated for each variable that is set for it."""
        places = {"copy": self._root, "cwd": cwd, "scratch": scratch, "twinhook": Path(__file__).parents[1]}
        own = dict(control.env)
        # The container has a PATH of its own.
        added = [name for name in env if name in own or (name != "PATH" and env[name] != self._session.env.get(name))]
        return [
            _filled(word, {**places, "env": name})
            for word in control.wrap
            for name in (added if "{env}" in word else [""])
        ]


def _writable_in_place(root: Path) -> list[Path]:
    """List the user's tree and its git folder, which for a linked worktree lies elsewhere."""
    return [root, kept_programs.home(), *([copy_repository.common_dir(root)] if git_dir(root) else [])]


def _search_path(written: str, usual: dict[str, str], cwd: Path) -> str:
    """Spell out a control's own PATH. The entry `$PATH` is the user's, and a relative one starts at `cwd`."""
    entries = written.split(os.pathsep)
    return os.pathsep.join(usual.get("PATH", os.defpath) if each == "$PATH" else str(cwd / each) for each in entries)


def _filled(word: str, values: dict[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)


def _sandbox(session: Session, copy: Copy | None) -> Sandbox:
    assert copy, "a sandbox needs a private copy"
    hidden, borrowed = [session.state.folder], []
    if git_dir(session.root):  # The repository's settings may hold a token, so only its objects are shown.
        hidden = [copy_repository.common_dir(session.root)]
        borrowed = copy_repository.lent(hidden[0])
    readable = [*toolchain.toolchain(session.env, session.root), session.root, *borrowed]
    hidden.append(toolchain.home_of(session.env))
    return Sandbox(toolchain.sandbox_environment(session.env), readable, hidden, copy.sandbox_cache)
