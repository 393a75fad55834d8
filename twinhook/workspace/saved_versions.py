"""Save the versions of files that a restore would have overwritten."""

import functools
import shutil
import tempfile
import time
from pathlib import Path

from twinhook import paths
from twinhook.workspace.state import State


class SavedVersions:
    """One folder for each restore, laid out as the tree is."""

    def __init__(self, state: State) -> None:
        self._state = state

    @functools.cached_property
    def folder(self) -> Path:
        self._state.saved.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=self._state.saved))

    def put(self, path: Path, name: str) -> Path:
        """Move a version into this restore's folder, and give its new place."""
        place = self.folder / name
        if paths.is_link(place) or place.exists():
            return SavedVersions(self._state).put(path, name)
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, place)
        return place
