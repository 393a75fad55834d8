"""Link a private copy to installed packages and to the paths in `share`, and undo a link before a file is changed."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from twinhook import globs
from twinhook.paths import is_link, link_target
from twinhook.tools import composer, node_packages
from twinhook.tools.folders import PACKAGES, is_installed
from twinhook.workspace import files
from twinhook.workspace.mirror import Mirror
from twinhook.workspace.native import disk


class Linker:
    """Makes the links of one private copy."""

    def __init__(self, mirror: Mirror, outputs: Sequence[str], share: Sequence[str]) -> None:
        self._mirror = mirror
        self._outputs = outputs
        self._share = share
        self._own: set[Path] = set()
        self._above_own: set[Path] = set()
        self.to_copy: list[str] = []
        """What `link` met among the packages that must not be linked. The caller copies it."""
        self.into_copy: dict[Path, Path] = {}
        """The links whose targets may be among those. The caller makes them last, as a junction needs its target."""

    def choose_own_packages(self, names: Iterable[str], also: set[str]) -> None:
        """Call with all `names` before linking any, because one package folder links into another."""
        for name in names:
            source = Path(self._mirror.source(name))
            self._own |= node_packages.to_copy(source, self._mirror.origin, also) | composer.to_copy(source)
        self._above_own = {up for package in self._own for up in package.parents}

    def link(self, name: str) -> None:
        """Make one link, or a folder of links where the copy will write or must differ."""
        source, place = Path(self._mirror.source(name)), Path(self._mirror.place(name))
        opened = node_packages.holds_packages(source) or source in self._above_own or self._may_hold_outputs(name)
        if self._must_be_own(name, source):
            self.to_copy.append(name)
        elif is_link(source) and source.name != PACKAGES:
            if own := self._in_copy(source):
                self.into_copy[place] = own
            else:
                point(place, source)
        elif opened and source.is_dir():
            self._link_children(name, source, place)
        else:
            point(place, source)

    def _link_children(self, name: str, source: Path, place: Path) -> None:
        children = [child for child in os.scandir(source) if not self._is_absent(f"{name}/{child.name}", child)]
        files.make_folder(place)
        for extra in set(os.listdir(place)) - {child.name for child in children}:
            files.delete(place / extra)
        special = {path.name for path in self._own | self._above_own if path.parent == source}
        for child in children:
            if self._outputs or is_link(child) or child.name[0] in ".@" or child.name in special:
                self.link(f"{name}/{child.name}")
            else:  # The short way, because there are a thousand packages at every commit.
                point(f"{place}/{child.name}", child.path)

    def _is_absent(self, name: str, entry: os.DirEntry[str]) -> bool:
        if entry.name[0] == "." and node_packages.is_package_cache(Path(entry)):
            return True
        return globs.matches(name, self._outputs)

    def _must_be_own(self, name: str, source: Path) -> bool:
        return (source in self._own or node_packages.is_generated(source)) and not globs.matches(name, self._share)

    def _in_copy(self, link: Path) -> Path | None:
        """Give the copy's target for a package manager's link to a workspace, or to a package that is copied."""
        origin, real = self._mirror.origin, Path(os.path.realpath(link))
        if PACKAGES not in link.parts or not real.is_relative_to(origin):
            return None
        is_own = bool(self._own) and not self._own.isdisjoint((real, *real.parents))
        if is_own or node_packages.is_project_code(real, origin):
            return self._mirror.copy / real.relative_to(origin)
        return None

    def _may_hold_outputs(self, name: str) -> bool:
        for pattern in self._outputs:
            fixed = globs.fixed_part(pattern)
            reaches_down = len(Path(pattern).parts) > len(fixed.parts) + 1 and Path(name).is_relative_to(fixed)
            among_packages = PACKAGES in Path(name).parts or is_installed(Path(self._mirror.source(name)))
            if fixed.is_relative_to(name) or (reaches_down and not among_packages):
                return True
        return False


def point(place: Path | str, target: Path | str) -> None:
    """Make `place` a link to `target`, whatever it is now."""
    if not disk.leads_to(place, target):
        files.delete(Path(place))
        disk.link(place, target)


def unshare(origin: Path, copy: Path, name: str) -> None:
    """Make a path the copy's own, so that writing to it cannot reach the user's tree."""
    for part in (*reversed(Path(name).parents[:-1]), Path(name)):
        source, place = origin / part, copy / part
        if not is_link(place):
            continue
        if Path(link_target(place)) != source or not place.parent.resolve().is_relative_to(copy):
            return
        place.unlink()
        if source.is_dir():
            place.mkdir()
            for child in source.iterdir():
                disk.link(place / child.name, child)
        elif source.exists():
            shutil.copy(source, place)
