"""Give a private copy the ignored files that its controls may need, and what its symbolic links lead to.

Installed packages and the paths in `share` are linked. Caches and `outputs` are absent. Everything else is data: it is
copied, smallest first, until a limit is reached, and the rest is left out.
"""

import contextlib
import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from twinhook import globs
from twinhook.locate import git_dir
from twinhook.paths import is_link, link_target
from twinhook.tools import folders, node_packages
from twinhook.workspace import files
from twinhook.workspace.links import Linker, point
from twinhook.workspace.mirror import OUT_OF_REACH, Mirror, discard

MOST_FILES_COPIED = 10_000
MOST_BYTES_COPIED = 256 << 20
"""Both limits hold for all data together, and once more for the packages that cannot be linked."""

_MOST_FILES_COUNTED = 50_000
_FEW_FILES = 200
"""After counting the most, only folders with few files are still looked at. Counting them all would slow the hook."""
_SYSTEM = ("/proc", "/sys", "/nix/store", "/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec")


@dataclass
class _Listing:
    """All that copying one file or folder takes."""

    name: str
    size: int = 0
    count: int = 0
    folders: dict[str, list[str]] = field(default_factory=dict)
    """Each with the entries that it keeps. A folder comes before those in it."""
    files: dict[str, os.stat_result] = field(default_factory=dict)
    symlinks: dict[str, str] = field(default_factory=dict)
    linked: list[str] = field(default_factory=list)
    repositories: list[str] = field(default_factory=list)


@dataclass
class _Allowance:
    """How many bytes and files may still be copied."""

    size: int
    count: int

    def covers(self, listing: _Listing) -> bool:
        return listing.size <= self.size and listing.count <= self.count


class Sharing:
    """Decides for each ignored path whether it is linked, copied or left out, and does so."""

    def __init__(self, mirror: Mirror, outputs: Sequence[str], share: Sequence[str], sandboxed: bool) -> None:
        """In a `sandboxed` copy, links that leave the project stay as they are: the sandbox hides their targets."""
        self._mirror = mirror
        self._outputs = outputs
        self._share = share
        self._sandboxed = sandboxed
        self._linker = Linker(mirror, outputs, share)
        self._for_data = _Allowance(MOST_BYTES_COPIED, MOST_FILES_COPIED)
        self._for_packages = _Allowance(MOST_BYTES_COPIED, MOST_FILES_COPIED)
        self._counted = 0
        self._symlinks: dict[str, str] = {}
        self._outside: set[str] = set()
        self.linked: list[str] = []
        self.shared: list[Path] = []
        """What the links that `share` asks for lead to."""
        self.left_out: list[str] = []
        self.retargeted: list[str] = []
        """The symbolic links whose text is not the original's."""

    def fill(self, names: Iterable[str], symlinks: Mapping[str, str], tracked: Sequence[str]) -> None:
        """Replace whatever the copy has under the ignored `names`, and make the `symlinks`."""
        names = [name for name in names if self._make_parent(name)]
        self._linker.choose_own_packages(names, node_packages.setup_packages(self._mirror.copy, tracked))
        self._symlinks = dict(symlinks)
        self._bring(names, self._for_data)
        self._link_packages_above()
        while self._linker.to_copy or self._symlinks:  # Copying either kind can turn up more of both.
            packages, self._linker.to_copy = self._linker.to_copy, []
            self._copy_what_fits(packages, self._for_packages)
            found, self._symlinks = self._symlinks, {}
            for name, written in found.items():
                self._make_symlink(name, written)
        for place, target in self._linker.into_copy.items():
            with contextlib.suppress(*OUT_OF_REACH):
                point(place, target)

    def _way(self, name: str, is_folder: bool) -> Literal["link", "copy", "absent"]:
        if not os.path.isabs(name):
            if globs.matches(name, self._outputs):
                return "absent"
            if globs.matches(name, self._share):
                return "link"
        if not is_folder:
            return "copy"
        source = Path(self._mirror.source(name))
        if folders.is_installed(source):
            return "link"
        if is_link(source) and source.resolve().is_relative_to(self._mirror.origin):
            return "copy"
        if folders.is_cache(source) or folders.is_fixed_build(source) or self._mirror.copy.is_relative_to(source):
            return "absent"
        return "copy"

    def _bring(self, names: Iterable[str], allowance: _Allowance) -> None:
        to_copy = []
        for name in names:
            way = self._way(name, os.path.isdir(self._mirror.source(name)))
            if way == "link":
                self._link(name)
            elif way == "copy":
                to_copy.append(name)
            else:
                discard(Path(self._mirror.place(name)))
        self._copy_what_fits(to_copy, allowance)

    def _link(self, name: str) -> None:
        try:
            self._linker.link(name)
            self.linked.append(name)
            if globs.matches(name, self._share):
                self.shared.append(Path(self._mirror.source(name)))
        except OUT_OF_REACH:
            files.delete(Path(self._mirror.place(name)))

    def _link_packages_above(self) -> None:
        """Put the packages of a parent folder beside the copy, where a search upwards finds them."""
        place = self._mirror.copy.with_name(folders.PACKAGES)
        above = None if self._sandboxed else folders.packages_above(self._mirror.origin)
        if above and place != self._mirror.copy and self._make_parent(str(above)):
            self._linker.choose_own_packages([str(above)], set())
            self._link(str(above))
            point(place, self._mirror.place(str(above)))

    def _copy_what_fits(self, names: Iterable[str], allowance: _Allowance) -> None:
        listings = [self._list(name, allowance) for name in names]
        for listing in sorted(listings, key=lambda listing: max(_fractions(listing))):
            if allowance.covers(listing):
                allowance.size -= listing.size
                allowance.count -= listing.count
                self._copy(listing)
            else:
                self._leave_out(listing.name)

    def _list(self, name: str, allowance: _Allowance) -> _Listing:
        """Walk a file or folder. The walk stops as soon as the `allowance` is passed."""
        listing, waiting = _Listing(name), [name]
        while waiting and allowance.covers(listing):
            with contextlib.suppress(*OUT_OF_REACH):
                waiting += self._add(listing, waiting.pop())
            if self._counted > _MOST_FILES_COUNTED and listing.count > _FEW_FILES:
                listing.count = allowance.count + 1
        self._counted += min(listing.count, len(listing.files) + len(listing.folders))
        return listing

    def _add(self, listing: _Listing, name: str) -> list[str]:
        """Add one entry to a listing. Gives those of its children that are to be copied."""
        source = self._mirror.source(name)
        status = os.lstat(source)
        children = []
        if stat.S_ISLNK(status.st_mode) or (stat.S_ISDIR(status.st_mode) and is_link(source)):
            listing.symlinks[name] = link_target(source)
        elif stat.S_ISREG(status.st_mode):
            listing.files[name] = status
            listing.size += status.st_size
        elif stat.S_ISDIR(status.st_mode):
            children = self._add_folder(listing, name)
        else:
            return []
        listing.count += 1
        if name != listing.name:
            parent, _, own = name.rpartition("/")
            listing.folders[parent].append(own)
        return children

    def _add_folder(self, listing: _Listing, name: str) -> list[str]:
        source = self._mirror.source(name)
        entries = list(os.scandir(source))
        kept = listing.folders[name] = []
        children = []
        for entry in entries:
            child = f"{name}/{entry.name}"
            if entry.name == ".git":  # That of a worktree names the user's repository, so it is never copied.
                if git_dir(Path(source)):
                    listing.repositories.append(name)
                    kept.append(entry.name)
            elif (way := self._way(child, _is_folder(entry))) == "link":
                listing.linked.append(child)
                kept.append(entry.name)
            elif way == "copy":
                children.append(child)
        return children

    def _copy(self, listing: _Listing) -> None:
        mirror = self._mirror
        if not listing.count:
            files.delete(Path(mirror.place(listing.name)))
        for name, kept in listing.folders.items():
            files.make_folder(Path(mirror.place(name)))
            mirror.keep_only(name, kept)
        for name, status in listing.files.items():
            mirror.file(name, status, backdated=True)
        for name in listing.linked:
            self._link(name)
        mirror.repositories += listing.repositories
        self._symlinks |= listing.symlinks

    def _leave_out(self, name: str) -> None:
        """Remove what is too large, but for the parts of it that `share` lists."""
        if not any(other.startswith(f"{name}/") for other in self._outside):  # Another link leads to a part of it.
            files.delete(Path(self._mirror.place(name)))
        self.left_out.append(name)
        for pattern in self._share:
            fixed = globs.fixed_part(pattern)
            if not (fixed.is_relative_to(name) or Path(name).is_relative_to(fixed)):
                continue
            parts = [fixed.as_posix()] if fixed == Path(pattern) else globs.expand(self._mirror.origin, [pattern])
            for part in parts:
                wanted = part.startswith(f"{name}/") and os.path.lexists(self._mirror.source(part))
                if wanted and self._way(part, is_folder=False) == "link" and self._make_parent(part):
                    self._link(part)

    def _make_symlink(self, name: str, written: str) -> None:
        place = self._mirror.place(name)
        target = self._target(name, written)
        if target is None:
            files.delete(Path(place))
            self.left_out.append(name)
        else:
            point(place, target)
        if target != written:
            self.retargeted.append(name)

    def _target(self, name: str, written: str) -> str | None:
        """Choose where a symbolic link leads in the copy. None if its target is too large."""
        mirror = self._mirror
        target = Path(os.path.normpath(os.path.join(os.path.dirname(mirror.source(name)), written)))
        if not target.is_relative_to(mirror.origin):
            target = Path(os.path.realpath(target))
        if target.is_relative_to(mirror.origin):
            own = str(mirror.copy / target.relative_to(mirror.origin))
        elif not os.path.exists(target):
            return written
        elif globs.matches(name, self._share):
            self.shared.append(target)
            return str(target)
        elif self._sandboxed or _is_no_data(target):
            return str(target)
        elif self._copy_outside(target):
            own = mirror.place(str(target))
        else:
            return None
        same = os.path.normpath(os.path.join(os.path.dirname(mirror.place(name)), written)) == own
        return written if same else own

    def _copy_outside(self, target: Path) -> bool:
        """Copy what a link leads to outside the project, once. False if it is left out."""
        name = str(target)
        if self._mirror.origin.is_relative_to(target):
            return False
        if self._outside.isdisjoint(map(str, (target, *target.parents))) and self._make_parent(name):
            self._bring([name], self._for_data)
            if name in self.left_out:
                self.left_out.remove(name)  # The link is named instead, because that is what `share` takes.
                return False
            self._outside.add(name)
        return True

    def _make_parent(self, name: str) -> bool:
        """Make the folder that a name lies in. False if the copy has a link or a file on the way."""
        parent = Path(self._mirror.place(name)).parent
        if Path(os.path.realpath(parent)) != parent:
            return False
        try:
            parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            return False
        return True


def _fractions(listing: _Listing) -> tuple[float, float]:
    """Give the share of each limit that a listing takes."""
    return listing.size / MOST_BYTES_COPIED, listing.count / MOST_FILES_COPIED


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if is_link(entry) else entry.is_dir()


def _is_no_data(target: Path) -> bool:
    """Whether a path outside the project is a device, or belongs to the system or to an installed package."""
    if any(map(target.is_relative_to, _SYSTEM)) or not (target.is_file() or target.is_dir()):
        return True
    return folders.is_installed_program(target) or any(map(folders.is_installed, target.parents))
