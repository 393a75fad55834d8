"""Change a control's environment so that, in a private copy, it runs the copy's code and builds in the copy."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinhook.tools import folders, specs
from twinhook.tools.build_folders import own_build_folders

_RELOCATION = Path(__file__).resolve().parent / "relocation"
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")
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
    """Where a private copy is, and what it stands in for."""

    origin: Path
    main_checkout: Path | None
    """Set if `origin` is a linked worktree, whose editable install may name the main checkout."""
    copy: Path
    build_settings: Sequence[str]
    """The files of the copy that may name a build folder."""
    linked: Sequence[str]
    """The ignored paths that the copy links to."""
    builds: Path
    """A folder that only this copy uses."""

    def environment(self, env: Mapping[str, str], cwd: Path, commands: str, wrapped: bool) -> dict[str, str]:
        """Give `env` for a control with these `commands`. A `wrapped` one may not see twinhook's own files."""
        holds_home = Path(env.get("HOME", "/")).is_relative_to(self.origin)
        moved = {name: self._moved_value(name, value, holds_home) for name, value in env.items()}
        moved |= own_build_folders(moved, self.copy, cwd, self.build_settings, self.builds)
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
            moved["UV_PROJECT_ENVIRONMENT"] = str(self.builds / "uv_project_environment")
        return moved

    def _moved_value(self, name: str, value: str, holds_home: bool) -> str:
        if name not in _SEARCH_PATHS and (holds_home or name.upper() in _NEVER_MOVED or name.startswith("TWINHOOK_")):
            return value
        if url := _URL.fullmatch(value):
            return url["scheme"] + self._moved(url["rest"])
        return os.pathsep.join(map(self._moved, value.split(os.pathsep)))

    def _moved(self, entry: str) -> str:
        """Give the copy's counterpart of an absolute path in the project, and anything else as it is."""
        if not os.path.isabs(entry):
            return entry
        written = os.path.normpath(entry)
        real = written if _is_in(self.origin, written) else os.path.realpath(written)
        if not _is_in(self.origin, real) or _is_in(self.copy, real):
            return entry
        path = Path(real)
        inside = path.relative_to(self.origin)
        place = self.copy / inside
        in_environment = any(folders.is_environment(self.origin / up) for up in (inside, *inside.parents)[:-1])
        if in_environment or os.path.realpath(place) == os.path.realpath(path):
            return entry
        return entry if inside.parts and _leads_to_a_server(path) else str(place)


def _is_in(folder: Path, path: str) -> bool:
    """As `Path.is_relative_to`, which is too slow for every entry of every variable in every world."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _leads_to_a_server(path: Path) -> bool:
    """Whether this is a socket or the folder of one, as PGHOST is. A copy has no sockets."""
    with contextlib.suppress(OSError):
        if not path.is_dir():
            return path.is_socket()
        return any(Path(entry).is_socket() for entry in os.scandir(path) if not entry.is_file())
    return False
