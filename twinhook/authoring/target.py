"""The control that `add` or `suggest` is asked to give mutations, which the registry may not declare yet."""

import itertools
import os
import posixpath
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook import locate
from twinhook.authoring import save
from twinhook.authoring.control_entry import task_entry
from twinhook.authoring.find_controls import find_controls
from twinhook.authoring.init import detected, write_registry
from twinhook.authoring.proposal import Proposal, RegistryEntry
from twinhook.commands.discovery import discovered, is_named_by, task_id
from twinhook.commands.identity import FILE
from twinhook.commands.resolve import resolve
from twinhook.engine.selection import control_named
from twinhook.errors import UsageError
from twinhook.paths import relative
from twinhook.registry import writer
from twinhook.registry.load import load, load_file
from twinhook.registry.model import Control, Registry
from twinhook.spelling import choices
from twinhook.tools.project import ProjectFiles, Task


@dataclass(frozen=True)
class Target:
    """A control, with the entry that adds it to the registry if it is new."""

    registry: Registry
    """It has the control, at least in memory."""
    control: Control
    entry: RegistryEntry | None = None
    """What declares the control, if the registry's file does not."""

    @property
    def is_new(self) -> bool:
        """The project has no registry yet. This one is what `init` would write."""
        return not os.path.lexists(self.registry.root / self.registry.files[0])

    def write(self, proposal: Proposal, root: Path | None = None) -> None:
        """Add a mutation to the user's registry, or to that of a private copy at `root`."""
        file = (root or self.registry.root) / self.registry.files[0]
        if not os.path.lexists(file):
            write_registry(file.parent, find_controls((self.registry.root / self.registry.files[0]).parent))
        registry = load_file(root or self.registry.root, self.registry.files[0])
        if self.entry and all(control.id != self.control.id for control in registry.controls):
            registry = writer.add_control(registry, self.control.id, self.entry)
        save.add(registry, self.control, proposal)


def registry_or_detected(path: str | Path | None) -> Registry:
    """Load the registry. A project that has none gets the one that `init` would write, in memory."""
    found = path or locate.find(Path.cwd())
    return load(Path(found)) if found else detected(Path.cwd())


def target_named(registry: Registry, name: str) -> Target:
    """Find a control by its id, by the name that `coverage` shows, or by the path of its script."""
    ids = [control.id for control in registry.controls]
    if name in ids:
        return Target(registry, control_named(registry, name))
    files = ProjectFiles(registry.root)
    tasks = {task_id(task): task for task in discovered(registry, files)}
    task = tasks.get(name) or _script(name, files)
    if task is None:
        raise UsageError(f"There is no control `{name}`{choices(name, [*ids, *tasks])}")
    naming = [control for control in registry.controls if is_named_by(resolve(control, files), task, files)]
    if naming[1:]:
        listed = ", ".join(control.id for control in naming)
        raise UsageError(f"Several controls run {name}: {listed}. Name one of them.")
    if naming:
        return Target(registry, naming[0])
    entry = task_entry(task, files, posixpath.dirname(registry.files[0]) or ".")
    if entry is None:
        raise UsageError(f"Nothing says how {name} is run. Declare it under `controls` in {registry.files[0]}.")
    stem = task_id(task).replace(":", "-")
    id = next(id for id in itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2))) if id not in ids)
    declared = writer.with_control(registry, id, entry)
    return Target(replace(registry, controls=declared.controls), control_named(declared, id), entry)


def _script(name: str, files: ProjectFiles) -> Task | None:
    paths = (relative(os.path.realpath(start / name), files.root) for start in (Path(), files.root))
    return next((Task(FILE, path) for path in paths if files.is_file(path)), None) if "\0" not in name else None
