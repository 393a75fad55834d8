"""Say which files `suggest` may put defects in."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinhook import globs
from twinhook.commands.project_files import shared_files
from twinhook.errors import UsageError
from twinhook.git.commits import Commits
from twinhook.languages.files import FileKinds
from twinhook.mutations import diff
from twinhook.mutations.changes import Read
from twinhook.paths import relative
from twinhook.registry.model import Control, Registry


@dataclass(frozen=True)
class Scope:
    """The files that may get defects, and which of their lines are new."""

    paths: Sequence[str]
    """None of them is ignored by git: a twin has to work in every clone, and holds lines of the files that it edits."""
    is_chosen: bool
    """The user named these files."""
    changed_lines: Mapping[str, set[int]]
    kinds: FileKinds

    def is_source(self, path: str) -> bool:
        return not self.kinds.is_test(path) if self.is_chosen else self.kinds.is_source(path)


def scope_of(registry: Registry, control: Control, paths: Sequence[Path], since: str | None, read: Read) -> Scope:
    """With no `paths`, a control's `inputs` say where it looks."""
    twins = {*registry.files, *(patch for each in registry.controls for patch in each.patches)}
    names = [name for name in shared_files(registry.root) if name not in twins]
    if paths:
        names = list(dict.fromkeys(name for path in paths for name in _files_at(path, names, registry.root)))
    elif control.inputs:
        names = [name for name in names if globs.matches(name, control.inputs)]
    names = [name for name in names if not globs.matches(name, control.outputs)]
    changed = _changed_lines(registry.root, since, names, read) if since else {}
    if since and not changed:
        raise UsageError(f"No file to put a defect in has changed since {since}. Name an earlier revision.")
    kinds = FileKinds(registry.fixes.tests, registry.fixes.source)
    return Scope(list(changed) if since else names, bool(paths), changed, kinds)


def _files_at(path: Path, names: Sequence[str], root: Path) -> list[str]:
    place = relative(os.path.realpath(path), root)
    if found := [name for name in names if place in (".", name) or name.startswith(posixpath.join(place, ""))]:
        return found
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist. Name the files or folders that the control checks.")
    raise UsageError(
        f"{path} holds no file for a defect. Name one that is in the project, and that git does not ignore."
    )


def _changed_lines(root: Path, since: str, names: Sequence[str], read: Read) -> dict[str, set[int]]:
    """Look at all work from where HEAD left `since`, with uncommitted work."""
    past = Commits(root)
    base = past.merge_base(since, "HEAD")
    differing = past.unlike_work_tree(base)
    changed = {}
    for name in (name for name in names if name in differing):
        old, new = past.read(base, name), read(name)
        if new:
            changed[name] = diff.new_lines(old.data if old else b"", new.data)
    return changed
