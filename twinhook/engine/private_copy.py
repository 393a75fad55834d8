"""Run worlds in a private copy of the user's work tree, or of a snapshot."""

import contextlib
import glob
import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from twinhook import locate
from twinhook.engine.place import outputs_of
from twinhook.engine.session import Session
from twinhook.engine.world import World
from twinhook.git.copy_repository import main_checkout
from twinhook.mutations.changes import Blob, Stale
from twinhook.process.backend import Backend
from twinhook.process.group import argv
from twinhook.registry.model import Control
from twinhook.tools.copy_environment import Relocation
from twinhook.verdict.facts import Isolation
from twinhook.workspace import sharing
from twinhook.workspace.copies import Snapshot
from twinhook.workspace.original_reads import FileId, OriginalReads

T = TypeVar("T")

_MOST_NAMED = 5


@dataclass(frozen=True)
class Checkout:
    """What a private copy is to hold."""

    snapshot: Snapshot | None = None
    """None for the work tree as it is."""
    share: tuple[str, ...] = ()
    """The registry's `share`."""
    outputs: tuple[str, ...] = ()
    overlay: Mapping[str, Blob | None] = field(default_factory=dict)
    """Files that it holds in place of the user's."""


class PrivateCopy:
    """A `Place` that nobody else works in. It is reserved until the session ends."""

    isolation: Isolation = "copy"

    def __init__(self, session: Session, checkout: Checkout) -> None:
        self._session = session
        self.copy = session.reserve_copy(checkout.snapshot)
        self.root = self.copy.root
        self.warm_cache = self.copy.warm_cache
        self._main_checkout = main_checkout(session.root)
        self._originals = OriginalReads([session.root, *filter(None, [self._main_checkout])])
        session.held.callback(self._originals.close)
        self._relocation = self._new_relocation()
        self._checkout = checkout
        self._holds_other_code = False
        self._is_fresh = False
        """It holds exactly its checkout, because nothing has run in it since the last refresh."""

    def check_out(self, checkout: Checkout) -> None:
        """Bring the copy to a content, and clear away whatever earlier runs have left in it."""
        is_same = checkout.snapshot and replace(checkout, outputs=()) == replace(self._checkout, outputs=())
        self._checkout = checkout
        if not (is_same and self._is_fresh and self._has_own(checkout.outputs)):
            self._refresh(checkout.snapshot, checkout.outputs)
        self._is_fresh, self._holds_other_code = True, False

    def own_folders(self) -> list[Path]:
        return self.copy.own_folders

    def shared_paths(self) -> list[Path]:
        return self.copy.shared

    def sandbox_cache(self) -> Path:
        return self.copy.sandbox_cache

    def read(self, name: str) -> Blob | None:
        try:
            self.copy.own(name)
        except OSError as error:
            raise Stale("missing-file", f"{name} cannot be read: {error.strerror}") from error
        return self.copy.tree.read(name)

    def environment(self, env: dict[str, str], control: Control, backend: Backend) -> dict[str, str]:
        builds, cwd = backend.build_cache or self.copy.builds, self.root / control.cwd
        commands = "\n".join(" ".join(argv(command)) for command in (control.setup, control.run) if command)
        return self._relocation.environment(env, cwd, commands, builds, wrapped=control.is_wrapped)

    def prepare(self, control: Control, world: World) -> None:
        outputs, snapshot = outputs_of([control], self._session.root), self._checkout.snapshot
        if world.other_code:
            self._refresh(Snapshot(world.other_code.tree, snapshot.head if snapshot else None), outputs)
        elif self._holds_other_code or not self._has_own(outputs):
            self._refresh(snapshot, outputs)
        self._is_fresh, self._holds_other_code = False, world.other_code is not None

    def run(self, control: Control, world: World, backend: Backend, work: Callable[[], T]) -> T:
        outputs = outputs_of([control], self._session.root)
        if backend.is_container:
            self.copy.distrust()
        for change in world.changes:  # A refresh may have made it a link to the user's file again.
            self.copy.own(change.path)
        with self.copy.tree.applied(f"{control.id}:{world.name}", world.changes, outputs):
            result = work()
        if control.rewrites:
            self._refresh(self.copy.snapshot, outputs)
        return result

    def watching_originals(self, world: World) -> AbstractContextManager[Mapping[FileId, str]]:
        other = world.other_code.paths if world.other_code else ()
        return self._originals.watching([*other, *(change.path for change in world.changes)])

    def mention_missing_data(self) -> None:
        if self.copy.left_out:
            self._session.notice_once(_left_out_notice(sorted(self.copy.left_out)))

    def _has_own(self, outputs: tuple[str, ...]) -> bool:
        return set(outputs).issubset(self.copy.outputs)

    def _refresh(self, snapshot: Snapshot | None, outputs: tuple[str, ...]) -> None:
        session, copy = self._session, self.copy
        copy.snapshot = snapshot
        # The work tree is read under its lock, or another run's mutant could be copied.
        with contextlib.nullcontext() if snapshot else session.whole_tree("copying"):
            copy.refresh(outputs, self._checkout.share, sandboxed=session.sandbox)
        session.hide_secrets(copy.ignored)
        for name, blob in self._checkout.overlay.items():
            copy.put(name, blob)
        self._relocation = self._new_relocation()
        session.stop.check()

    def _new_relocation(self) -> Relocation:
        copy = self.copy
        return Relocation(copy.origin, self._main_checkout, copy.root, copy.build_settings, copy.linked)


def _left_out_notice(names: list[str]) -> str:
    shown = names[:_MOST_NAMED]
    more = f" and {len(names) - len(shown)} more" if names != shown else ""
    limit = f"{sharing.MOST_BYTES_COPIED >> 20} MiB and {sharing.MOST_FILES_COPIED:,} files"
    globs = json.dumps([glob.escape(name) for name in shown], ensure_ascii=False)
    return (
        f"Left out of the private copy: {', '.join(shown)}{more}. Ignored data is copied up to {limit} in all.\n"
        f"  If the control needs it, add this to {locate.NAME}:  share: {globs}\n"
        "  The copy then links to it, so a mutant can change or delete it. Make a build in `setup` instead."
    )
