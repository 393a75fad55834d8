"""Find the twins that a branch affects, for `run --since`."""

import contextlib
import tempfile
from pathlib import Path

from twinhook.change.affected import affected, files_of_twins
from twinhook.errors import UsageError
from twinhook.git import trees
from twinhook.git.history import History
from twinhook.mutations.changes import Blob
from twinhook.registry.load import load_file
from twinhook.registry.model import Control, Registry
from twinhook.tools.project import ProjectFiles
from twinhook.workspace import files


def affected_since(registry: Registry, rev: str) -> set[str]:
    """Look at all work from where HEAD left `rev`, with uncommitted work, by the same rule as the hook."""
    history = History(registry.root)
    base = history.merge_base(rev, "HEAD")
    changed = history.unlike_work_tree(base)
    earlier = registry.controls if changed.isdisjoint(registry.files) else _controls_at(base, registry)
    return {each.id for each in affected(files_of_twins(registry, ProjectFiles(registry.root)), earlier, changed)}


def _controls_at(commit: str, now: Registry) -> tuple[Control, ...]:
    """Load a registry as a commit had it. One that does not load has no controls."""
    entries = trees.entries(now.root, commit)
    own = [entries[name] for name in now.files if name in entries]
    blobs = trees.blobs(now.root, (entry.id for entry in own))
    with tempfile.TemporaryDirectory(prefix="twinhook-") as folder, contextlib.suppress(UsageError):
        for entry in own:
            files.write(Path(folder, entry.path), Blob(blobs[entry.id]))
        return load_file(Path(folder).resolve(), now.files[0]).controls
    return ()
