"""Say what the engine needs of the tree that worlds run in. That is a private copy, or the user's real tree."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from twinhook import globs
from twinhook.engine.world import World
from twinhook.mutations.changes import Blob
from twinhook.process.backend import Backend
from twinhook.registry.model import Control
from twinhook.verdict.facts import Isolation
from twinhook.workspace.original_reads import FileId

T = TypeVar("T")


class Place(Protocol):
    """A tree that holds one world at a time."""

    root: Path
    isolation: Isolation
    warm_cache: Path
    """A folder for warm servers, which outlives the call."""

    def own_folders(self) -> list[Path]:
        """List what a control must be able to write for this tree to serve it."""

    def shared_paths(self) -> list[Path]:
        """List the user's own files and folders that `share` opens."""

    def sandbox_cache(self) -> Path:
        """Give the one folder outside the tree in which a sandbox keeps its builds."""

    def read(self, name: str) -> Blob | None:
        """Read a file that is about to be changed."""

    def environment(self, env: dict[str, str], control: Control, backend: Backend) -> dict[str, str]:
        """Adjust a control's environment, so that it runs the code of this tree."""

    def prepare(self, control: Control, world: World) -> None:
        """Bring the tree to the code of a world, without its edits."""

    def run(self, control: Control, world: World, backend: Backend, work: Callable[[], T]) -> T:
        """Apply a world's edits, do the work, and restore. Raises `NotApplied` if the world cannot be made."""

    def watching_originals(self, world: World) -> AbstractContextManager[Mapping[FileId, str]]:
        """Note which of a world's changed files any program opens in the user's tree, and not in this one."""

    def mention_missing_data(self) -> None:
        """Tell the user what this tree lacks of theirs. Call it when a baseline is red."""


def outputs_of(controls: Sequence[Control], root: Path | None = None) -> tuple[str, ...]:
    """Give globs for all that the controls generate. Given the `root`, a report's folder counts only for reports."""
    outputs = [output for control in controls for output in control.outputs]
    for report in filter(None, (control.report for control in controls)):
        from twinhook.tools.runners.junit.adapter import REPORTS_IN_FOLDER  # Late: few controls have a report.

        is_folder = root is not None and os.path.isdir(root / report)
        pattern = f"{report}/" if is_folder else report
        outputs.append(globs.escape(pattern).removeprefix("./") + (REPORTS_IN_FOLDER if is_folder else ""))
    return tuple(dict.fromkeys(outputs))
