"""What the code inside a fence may reach, and what it was seen to try."""

import glob
import os
import re
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Fetching = Literal["refuse", "stop", "allow"]
"""What happens to a tool that wants to download packages. `stop` kills it, so that it wastes no time on retries."""

_OF_SYSTEM = ("/tmp", "/var/tmp", "/proc")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm", "mqueue", "dri", "kfd", "nvidia*")
_KERNEL_SETTINGS = ("/proc/sys", "/proc/sysrq-trigger")
_SHARED_MEMORY = ("/dev/shm/", "/dev/mqueue/")
_NEVER = "(?!)"


@dataclass(frozen=True)
class FenceRules:
    """All paths are absolute and hold no symbolic link. Each covers what lies below it."""

    folders: tuple[str, ...] = ()
    """Writable places that exist and will not be replaced."""
    paths: tuple[str, ...] = ()
    """Writable places that may be missing, or be deleted and made again."""
    protected: tuple[str, ...] = ()
    """Exceptions inside the writable places."""
    environments: tuple[str, ...] = ()
    """Folders of installed packages. In them, only the paths that `compiled` matches are writable."""
    compiled: str = _NEVER
    servers: tuple[str, ...] = ()
    """Each is `HOST:PORT`, the path of a socket file, or `@NAME` for an abstract socket."""
    unimportant: str = _NEVER
    """A regex of the paths whose refusal no program minds, and which are not reported."""
    fetchers: str = _NEVER
    """A regex of the command lines that download packages."""
    uncontested: tuple[str, ...] = ()
    """Places over which two runs cannot collide: those of this fence alone, and caches that are made to be shared."""
    uncontested_pattern: str = _NEVER
    """A regex of more such paths."""

    def may_write(self, path: str) -> bool:
        inside = f"{path}/"
        if inside.startswith(self._writable) and not inside.startswith(self._protected):
            return True
        return re.search(self.compiled, path) is not None and path.startswith(tuple(self.environments))

    def leads_to_writable(self, folder: str) -> bool:
        """Say whether a writable place lies below this folder, which may then have to be made first."""
        return any(path.startswith(f"{folder}/") for path in self.paths)

    def is_unimportant(self, path: str) -> bool:
        return re.search(self.unimportant, path) is not None

    def may_be_contested(self, path: str) -> bool:
        """Say whether another run that uses the same path could get in this one's way."""
        if path in self.folders or f"{path}/".startswith(self._uncontested):
            return False
        is_device = path.startswith(("/dev/", "/proc/")) and not path.startswith(_SHARED_MEMORY)
        return not (is_device or self.is_unimportant(path) or re.search(self.uncontested_pattern, path))

    def is_fetcher(self, command_line: str) -> bool:
        return re.match(self.fetchers, command_line) is not None

    @cached_property
    def _writable(self) -> tuple[str, ...]:
        return tuple(os.path.join(path, "") for path in (*self.folders, *self.paths))

    @cached_property
    def _uncontested(self) -> tuple[str, ...]:
        return tuple(os.path.join(path, "") for path in self.uncontested)

    @cached_property
    def _protected(self) -> tuple[str, ...]:
        return tuple(os.path.join(path, "") for path in (*self.protected, *_KERNEL_SETTINGS))


@dataclass
class Attempts:
    """What the processes of one run tried. Each dictionary is a set that keeps its order."""

    writes: dict[str, None] = field(default_factory=dict)
    """The paths that were refused."""
    connections: dict[str, None] = field(default_factory=dict)
    """The servers that were refused, spelled as in `FenceRules.servers`."""
    opened: dict[tuple[int, int], str] = field(default_factory=dict)
    """The real path of each file that was read, by its device and inode. Only a tracing fence fills this in."""
    stopped_a_fetcher: bool = False
    used: set[str] = field(default_factory=set)
    """What it wrote, locked or listened on, and other runs can reach too: paths, `port N` and `@NAME`."""
    wanted: set[str] = field(default_factory=set)
    """What it did not change, but would notice in another run's hands: a port to connect to, a folder to make."""


def system_folders() -> list[str]:
    """List what any program expects to write to: the temp folders, its own entries in /proc, and harmless devices."""
    devices = [path for name in _DEVICES for path in glob.glob(f"/dev/{name}")]
    wanted = [tempfile.gettempdir(), *_OF_SYSTEM, *devices]
    return [os.path.realpath(path) for path in wanted if os.path.exists(path)]
