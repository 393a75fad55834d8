"""Load a registry as an earlier commit had it."""

import contextlib
import tempfile
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.git import trees
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Registry
from twinhook.workspace import files


def registry_at(root: Path, commit: str | None, now: Registry, changed: set[str]) -> Registry | None:
    """Gives None if it had none that loads. `changed` are the paths that differ since."""
    if changed.isdisjoint(now.files):
        return now
    from twinhook.registry.load import load_file  # Late: most commits leave the registry alone.

    entries = trees.entries(root, commit) if commit else {}
    own = [entries[name] for name in now.files if name in entries]
    blobs = trees.blobs(root, (entry.id for entry in own))
    with tempfile.TemporaryDirectory(prefix="twinhook-") as folder, contextlib.suppress(UsageError):
        for entry in own:
            files.write(Path(folder, entry.path), Blob(blobs[entry.id]))
        return load_file(Path(folder).resolve(), now.files[0])
    return None
