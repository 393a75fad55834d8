"""Which of a project's controls have a twin. No control is run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from twinhook import globs
from twinhook.commands.discovery import task_id, unregistered
from twinhook.commands.identity import FILE
from twinhook.commands.source_folders import SourceFolder, untouched_folders
from twinhook.mutations.changes import Read
from twinhook.mutations.plan import touched
from twinhook.registry.model import Control, Registry

Status = Literal["twinned", "exempt", "bare", "unregistered"]
STATUSES: tuple[Status, ...] = ("twinned", "exempt", "bare", "unregistered")


@dataclass(frozen=True)
class Covered:
    """One control's row in the coverage report."""

    id: str
    status: Status
    critical: bool = False
    mutations: int = 0
    last: str | None = None
    """The twin's latest verdict."""
    reason: str | None = None
    """Why it is exempt."""
    untouched: tuple[str, ...] = ()
    """A critical control's `inputs` in which its twin changes no file."""
    kind: str | None = None
    """How an unregistered control was found: `file`, `ci`, `pre-commit` or the name of a task runner."""


@dataclass(frozen=True)
class Coverage:
    """Which controls have a twin, and which source no twin touches."""

    controls: tuple[Covered, ...]
    untouched_folders: tuple[SourceFolder, ...] = ()
    """The source folders in which no mutation changes a file, largest first."""

    def having(self, *statuses: Status) -> tuple[Covered, ...]:
        return tuple(control for control in self.controls if control.status in statuses)

    @property
    def percent(self) -> float:
        """Twinned over all. With no control at all, nothing is covered."""
        return 100 * len(self.having("twinned")) / len(self.controls) if self.controls else 0.0

    def shortfalls(self, *, strict: bool = False, fail_under: float = 0) -> tuple[str, ...]:
        """Why coverage is too low, a sentence each. None means that it passes."""
        found = [
            f"{control.id} is critical and has no twin. Give it one, or take away `critical`."
            for control in self.having("exempt", "bare")
            if control.critical
        ]
        if strict and (lacking := len(self.having("bare", "unregistered"))):
            found.append(f"--strict: {lacking} bare or unregistered. Give each a twin, or an `exempt` reason.")
        if self.percent < fail_under:
            share = f"{len(self.having('twinned'))} of {len(self.controls)} twinned"
            found.append(f"--fail-under: {share} is below {fail_under:g}%. Write more twins.")
        return tuple(found)


def coverage(registry: Registry, read: Read, last: Mapping[str, str]) -> Coverage:
    """`last` has the latest verdict of each twin that was ever run, by its control's id."""
    declared = [_covered(control, read, last) for control in registry.controls]
    found = [Covered(task_id(task), "unregistered", kind=task.kind) for task in unregistered(registry)]
    scripts = {control.id for control in found if control.kind == FILE}
    return Coverage((*declared, *found), untouched_folders(registry, read, scripts))


def _covered(control: Control, read: Read, last: Mapping[str, str]) -> Covered:
    if not control.mutations:
        return Covered(control.id, "exempt" if control.exempt else "bare", control.critical, reason=control.exempt)
    if all(mutation.is_accepted for mutation in control.mutations) and last.get(control.id) != "verified":
        whys = dict.fromkeys(mutation.accepted.why for mutation in control.mutations if mutation.accepted)
        reason = f"Every mutation is accepted: {'; '.join(whys)}"
        return Covered(control.id, "exempt", control.critical, last=last.get(control.id), reason=reason)
    untouched = _untouched(control, read) if control.critical else ()
    count = len(control.mutations)
    return Covered(control.id, "twinned", control.critical, count, last.get(control.id), untouched=untouched)


def _untouched(control: Control, read: Read) -> tuple[str, ...]:
    paths = {path for mutation in control.mutations for path in touched(mutation.edits, read)}
    return tuple(glob for glob in control.inputs if not any(globs.matches(path, [glob]) for path in paths))
