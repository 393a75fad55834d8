"""Keep what `mine` has found, so that it can go on after an interrupt."""

import contextlib
from dataclasses import replace
from typing import Any

import msgspec

from twinhook.authoring.mined_fix import MinedFix, MineVerdict
from twinhook.engine.fingerprint import Fingerprints
from twinhook.errors import UsageError
from twinhook.git.revision import Commit
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Control, Registry
from twinhook.reports.advice import Advice
from twinhook.workspace import files
from twinhook.workspace.state import State

VERSION = 2


class _Versioned(msgspec.Struct):
    """The one field that is read before the format is known."""

    version: int


class _StoredFix(msgspec.Struct):
    """What `mine` has found of one past fix."""

    date: str
    subject: str
    verdict: MineVerdict
    id: str
    reason: str | None
    by: tuple[str, ...]
    expect: dict[str, Any] | None
    advice: tuple[str, tuple[str, ...], tuple[str, ...], str | None] | None


class _Stored(_Versioned):
    """The whole file. It holds only while the control has this fingerprint."""

    fingerprint: str
    fixes: dict[str, _StoredFix]


class MineCache:
    """The results by commit. They hold only while the control and every file of the project are as they were."""

    def __init__(self, registry: Registry, control: Control, sandbox: bool) -> None:
        self._registry = registry
        self._control = replace(control, mutations=(), neutrals=(), inputs=())
        self._sandbox = sandbox
        self._path = State.of(registry.root).folder / "mine.json"
        self.fingerprint = self.fingerprint_now()
        self.known: dict[str, MinedFix] = {}

    def fingerprint_now(self) -> str:
        return Fingerprints(self._registry).of(self._control) + "-sandbox" * self._sandbox

    def load(self) -> None:
        with contextlib.suppress(OSError, msgspec.MsgspecError):  # Without it, the work is only done again.
            data = self._path.read_bytes()
            if msgspec.json.decode(data, type=_Versioned).version > VERSION:
                raise UsageError(f"{self._path} is from a newer twinhook. Upgrade, or start over with --fresh.")
            saved = msgspec.json.decode(data, type=_Stored)
            if saved.fingerprint == self.fingerprint:
                self.known = {commit: _loaded(commit, fix) for commit, fix in saved.fixes.items()}

    def save(self) -> None:
        fixes = {commit: _stored(fix) for commit, fix in self.known.items()}
        with contextlib.suppress(OSError, UnicodeError):
            files.write(self._path, Blob(msgspec.json.encode(_Stored(VERSION, self.fingerprint, fixes))))


def _stored(fix: MinedFix) -> _StoredFix:
    advice = (fix.advice.cause, fix.advice.evidence, fix.advice.actions, fix.advice.log) if fix.advice else None
    by = tuple(map(str, fix.by))
    return _StoredFix(fix.commit.date, fix.commit.subject, fix.verdict, fix.id, fix.reason, by, fix.expect, advice)


def _loaded(commit: str, fix: _StoredFix) -> MinedFix:
    advice = Advice(*fix.advice) if fix.advice else None
    return MinedFix(Commit(commit, fix.date, fix.subject), fix.verdict, fix.id, fix.reason, fix.by, fix.expect, advice)
