"""Read the registries on both sides of a change, and say which rules are in force."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from twinhook import globs, locate
from twinhook.change.affected import files_of_twins
from twinhook.commands.affecting import FileSet
from twinhook.engine.engine import Engine
from twinhook.engine.private_copy import Checkout
from twinhook.errors import RegistryError, UsageError
from twinhook.git import trees
from twinhook.mutations.plan import touched
from twinhook.registry.model import LAXEST_FIRST, Control, Fixes, Registry
from twinhook.tools.project import ProjectFiles
from twinhook.workspace.copies import Snapshot

_ANY_REGISTRY = rf"(?s)(.*/)?{re.escape(locate.NAME)}\Z"


@dataclass(frozen=True)
class Registries:
    """A project may have several that do not include each other. The first says how its tests are run."""

    root: Path
    now: tuple[Registry, ...] = ()
    base: tuple[Registry, ...] = ()
    affecting: Mapping[Control, FileSet] = field(default_factory=dict)
    """For each twin of `now`, the files that affect it."""
    mutated: Mapping[Control, frozenset[str]] = field(default_factory=dict)
    """For each twin with `hook: false`, its patches and the files that its edits name."""
    consulted: frozenset[str] = frozenset()
    consulted_globs: frozenset[str] = frozenset()
    """With `consulted`, the files from which all this was worked out."""
    error: RegistryError | None = None
    """Why `now` is empty. Nothing can then be said of the twins."""
    base_error: UsageError | None = None

    @classmethod
    def unchanged(cls, registry: Registry) -> "Registries":
        """Give one registry for both sides, where only the tests of a change are judged."""
        return cls(registry.root, (registry,), (registry,))

    @cached_property
    def own_files(self) -> FileSet:
        """The files that are registries, or would be if a change added them."""
        includes = tuple(pattern for registry in self.now for pattern in registry.includes)
        patterns = [_ANY_REGISTRY, *([globs.regex(includes).pattern] if includes else [])]
        files = frozenset(file for registry in self.now for file in registry.files)
        return FileSet(files, tuple(("", pattern) for pattern in patterns))

    @property
    def main(self) -> Registry:
        return self.now[0] if self.now else Registry(self.root, ())

    @property
    def main_of_base(self) -> Registry:
        return self.base[0] if self.base else Registry(self.root, ())

    @property
    def controls(self) -> list[Control]:
        return [control for registry in self.now for control in registry.controls]

    @property
    def base_controls(self) -> list[Control]:
        return [control for registry in self.base for control in registry.controls]

    @property
    def share(self) -> tuple[str, ...]:
        return tuple(glob for registry in self.now for glob in registry.share)

    @property
    def hook_budget(self) -> float:
        """As with the rest of the rules, a shorter one counts from the next commit on."""
        return max(each.hook_budget for each in (self.main, *self.base[:1]))

    @cached_property
    def fixes(self) -> Fixes:
        """The rules that a change is held to. It may tighten them; what it loosens counts from the next change on."""
        now, earlier = self.main.fixes, self.main_of_base.fixes
        # A project's first registry may describe the project, but not relax the defaults.
        return replace(
            earlier if self.base else now,
            weak=max(earlier.weak, now.weak, key=LAXEST_FIRST.index),
            gaps=max(earlier.gaps, now.gaps, key=LAXEST_FIRST.index),
            untested=max(earlier.untested, now.untested, key=LAXEST_FIRST.index),
        )


def read_registries(engine: Engine, before: Snapshot, after: Snapshot, named: str | None = None) -> Registries:
    """Read both sides in private copies. `named` is the registry, if it is not to be searched for."""
    try:
        registries = _read_after(engine, after, [named] if named else _names_in(engine.root, after))
    except RegistryError as error:
        registries = Registries(engine.root, error=error)
    changed = {entry.path for each in trees.changed(engine.root, before.tree, after.tree) for entry in each.entries}
    if not (registries.error or any(registries.own_files.among(changed))):
        return replace(registries, base=registries.now)
    try:
        base = _read_before(engine, before, named, registries.share)
    except UsageError as error:
        return replace(registries, base_error=error)
    return registries if registries.error else replace(registries, base=base)


def registries_in(folder: Path, names: Sequence[str]) -> tuple[Registry, ...]:
    """Load each registry that no earlier one includes."""
    from twinhook.registry.load import load_file  # Late: its parser is slow to load, and many projects have none.

    registries: list[Registry] = []
    for name in names:
        if all(name not in registry.files for registry in registries):
            registries.append(load_file(folder, name))
    return tuple(registries)


def _read_after(engine: Engine, side: Snapshot, names: Sequence[str]) -> Registries:
    if not names:
        return Registries(engine.root)
    with engine.private_copy(Checkout(side)) as place:
        now, files = registries_in(place.root, names), ProjectFiles(place.root)
        affecting = {control: own for each in now for control, own in files_of_twins(each, files).items()}
        mutated = {
            each: frozenset({*each.patches, *touched(each.edits, place.read)}) for each in affecting if not each.hook
        }
    patches = (patch for control in affecting for patch in control.patches)
    consulted = frozenset({*files.consulted, *patches, *(file for each in now for file in each.files)})
    patterns = frozenset({*files.consulted_globs, *(pattern for each in now for pattern in each.includes)})
    return Registries(engine.root, now, (), affecting, mutated, consulted, patterns)


def _read_before(engine: Engine, side: Snapshot, named: str | None, share: tuple[str, ...]) -> tuple[Registry, ...]:
    names = _names_in(engine.root, side, named)
    if not names:
        return ()
    with engine.private_copy(Checkout(side, share)) as place:
        return registries_in(place.root, names)


def _names_in(root: Path, side: Snapshot, named: str | None = None) -> list[str]:
    paths = trees.paths(root, side.tree)
    return [named] if named and named in paths else locate.outermost(paths)
