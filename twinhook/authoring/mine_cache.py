"""What `mine` has found, kept so that it can go on after an interrupt."""

import contextlib
from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from twinhook.authoring.proposal import RegistryEntry
from twinhook.engine.fingerprint import Fingerprints
from twinhook.errors import UsageError
from twinhook.git.commits import Commit
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Control, Registry
from twinhook.reports.advice import Advice
from twinhook.workspace import files
from twinhook.workspace.state import State

VERSION = 1
MineVerdict = Literal["caught", "survived", "unattributed", "inconclusive", "not-applicable", "known"]


@dataclass(frozen=True)
class MinedFix:
    """One fix, put back."""

    commit: Commit
    verdict: MineVerdict
    id: str
    """Of its mutation: the one that it would be or, if `known`, the one that it is."""
    reason: str | None = None
    by: tuple[str, ...] = ()
    expect: RegistryEntry | None = None
    advice: Advice | None = None
    written: bool = False


@dataclass(frozen=True)
class _Versioned:
    version: int


@dataclass(frozen=True)
class _Saved(_Versioned):
    fingerprint: str
    finds: dict[str, MinedFix]


class MineCache:
    """By commit. They hold only while the control and every file of the project are as they were."""

    def __init__(self, registry: Registry, control: Control, sandbox: bool) -> None:
        self._root = registry.root
        self._control = replace(control, mutations=(), neutrals=(), inputs=())
        self._sandbox = sandbox
        self._path = State.of(registry.root).folder / "mine.json"
        self.fingerprint = self.fingerprint_now()
        self.known: dict[str, MinedFix] = {}

    def fingerprint_now(self) -> str:
        return Fingerprints(self._root).of(self._control) + "-sandbox" * self._sandbox

    def load(self) -> None:
        with contextlib.suppress(OSError, msgspec.MsgspecError):  # Without it, the work is only done again.
            data = self._path.read_bytes()
            if msgspec.json.decode(data, type=_Versioned).version > VERSION:
                raise UsageError(f"{self._path} is from a newer twinhook. Upgrade, or start over with --fresh.")
            saved = msgspec.json.decode(data, type=_Saved)
            self.known = saved.finds if saved.fingerprint == self.fingerprint else {}

    def save(self) -> None:
        with contextlib.suppress(OSError, UnicodeError):
            files.write(self._path, Blob(msgspec.json.encode(_Saved(VERSION, self.fingerprint, self.known))))
