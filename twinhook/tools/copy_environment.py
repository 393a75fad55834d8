"""Change a control's environment so that, in a private copy, it runs the copy's code and builds in the copy."""

import contextlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from twinhook.tools import folders, specs
from twinhook.tools.build_folders import own_build_folders

_RELOCATION = Path(__file__).resolve().parent / "relocation"
IMPORT_PATHS = ("PYTHONPATH", "NODE_PATH")
_SEARCH_PATHS = ("PATH", *IMPORT_PATHS)
# CI jobs keep downloads inside the project. They are the same for every tree, and fetching them again needs a network.
_NEVER_MOVED = {
    *("TMPDIR", "XDG_CACHE_HOME"),
    *(name.upper() for spec in specs() for name in spec.download_variables),
    *(installation.variable for spec in specs() for installation in spec.installations),
}
_URL = re.compile(r"(?P<scheme>[^/]*://+?)(?P<rest>/?[^/].*)")
"""The rest of `sqlite:////shop/db` is an absolute path. That of a URL with a host is not."""
_UV_SYNC = re.compile(r"\buv\s+sync\b")


@dataclass(frozen=True)
class Relocation:
    """Where a private copy is, and what it stands in for. It remembers what it reads, so a refresh needs a new one."""

    origin: Path
    main_checkout: Path | None
    """Set if `origin` is a linked worktree, whose editable install may name the main checkout."""
    copy: Path
    build_settings: Sequence[str]
    """The files of the copy that may name a build folder."""
    linked: Sequence[str]
    """The ignored paths that the copy links to."""
    _into_project: dict[object, list[str]] = field(default_factory=dict)
    _build_folders: dict[object, dict[str, str]] = field(default_factory=dict)

    def environment(
        self, env: Mapping[str, str], cwd: Path, commands: str, builds: Path, wrapped: bool
    ) -> dict[str, str]:
        """Give `env` for a control with these `commands`. A `wrapped` one may not see twinhook's own files.

        `builds` is a folder that only this copy uses.
        """
        moved = {**env, **{name: _with_entries(env[name], self._moved) for name in self._naming_project(env)}}
        key = (*moved.items(), cwd, builds)
        if key not in self._build_folders:
            self._build_folders[key] = own_build_folders(moved, self.copy, cwd, self.build_settings, builds)
        moved |= self._build_folders[key]
        moved["TWINHOOK_ORIGIN"] = str(self.origin)
        moved["TWINHOOK_COPY"] = str(self.copy)
        if self.main_checkout:
            moved["TWINHOOK_MAIN_CHECKOUT"] = str(self.main_checkout)
        moved["PYTHONPATH"] = os.pathsep.join(filter(None, (str(_RELOCATION), moved.get("PYTHONPATH"))))
        if not wrapped and any(os.path.basename(name) == folders.PACKAGES for name in self.linked):
            script = re.sub(r'["\\]', r"\\\g<0>", str(_RELOCATION / "twinhook_relocate.cjs"))
            moved["NODE_OPTIONS"] = f'--require "{script}" {moved.get("NODE_OPTIONS", "")}'.rstrip()
        # A sync would point the user's environment at the copy. `uv run` can do without one; `uv sync` cannot.
        moved["UV_NO_SYNC"] = "1"
        if _UV_SYNC.search(commands):
            moved["UV_PROJECT_ENVIRONMENT"] = str(builds / "uv_project_environment")
        return moved

    def _naming_project(self, env: Mapping[str, str]) -> list[str]:
        """List the variables that may have to move. Looking at all of them would slow every world down."""
        key = tuple(env.items())
        if key not in self._into_project:
            holds_home = Path(env.get("HOME", "/")).is_relative_to(self.origin)
            movable = (name for name in env if _may_move(name, holds_home))
            self._into_project[key] = [name for name in movable if any(map(self._in_project, _entries(env[name])))]
        return self._into_project[key]

    def _in_project(self, entry: str) -> Path | None:
        """Give the real path of an absolute one that leads into the user's project."""
        if not os.path.isabs(entry):
            return None
        written = os.path.normpath(entry)
        real = Path(written if Path(written).is_relative_to(self.origin) else os.path.realpath(written))
        return real if real.is_relative_to(self.origin) and not real.is_relative_to(self.copy) else None

    def _moved(self, entry: str) -> str:
        """Give the copy's counterpart of an absolute path in the project, and anything else as it is."""
        if not (path := self._in_project(entry)):
            return entry
        inside = path.relative_to(self.origin)
        place = self.copy / inside
        in_environment = any(folders.is_environment(self.origin / up) for up in (inside, *inside.parents)[:-1])
        if in_environment or os.path.realpath(place) == os.path.realpath(path):
            return entry
        return entry if inside.parts and _leads_to_a_server(path) else str(place)


def _may_move(name: str, holds_home: bool) -> bool:
    return name in _SEARCH_PATHS or not (holds_home or name.upper() in _NEVER_MOVED or name.startswith("TWINHOOK_"))


def _entries(value: str) -> list[str]:
    """List the parts of a variable's value that may be paths."""
    url = _URL.fullmatch(value)
    return [url["rest"]] if url else value.split(os.pathsep)


def _with_entries(value: str, change: Callable[[str], str]) -> str:
    url = _URL.fullmatch(value)
    return (url["scheme"] if url else "") + os.pathsep.join(map(change, _entries(value)))


def _leads_to_a_server(path: Path) -> bool:
    """Whether this is a socket or the folder of one, as PGHOST is. A copy has no sockets."""
    with contextlib.suppress(OSError):
        if not path.is_dir():
            return path.is_socket()
        return any(Path(entry).is_socket() for entry in os.scandir(path) if not entry.is_file())
    return False
