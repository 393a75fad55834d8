"""Let a warm pytest import the libraries that its forks needed. Python 3.8, standard library only."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import sysconfig
import threading

_INSTALLED = os.sep + "site-packages" + os.sep
_REFUSED = "-"


def holds_project_code(projects: list[str]) -> bool:
    """As when the project is a plugin, or one of pytest's own dependencies. A fork would then run old code."""
    inside = tuple(folder + os.sep for folder in projects)
    paths = (os.path.realpath(file) for file in _files().values() if _INSTALLED not in file)
    return any(path.startswith(inside) for path in paths)


class Preload:
    def __init__(self, note: str, projects: list[str]) -> None:
        self._note = note
        self._projects = projects
        self._done = False

    def load(self) -> bool:
        """In the server. False if a library has made it unfit to fork; none is preloaded from then on."""
        if self._done or not os.path.exists(self._note):
            return True
        self._done = True
        with open(self._note, encoding="utf-8") as file:
            names = file.read().split()
        for name in names:
            with contextlib.suppress(Exception, SystemExit):
                importlib.import_module(name)
        if holds_project_code(self._projects) or threading.active_count() > 1:
            self._write([_REFUSED])
            return False
        return True

    def note(self) -> None:
        """In a fork that has loaded its tests."""
        if not os.path.exists(self._note):
            standard = sysconfig.get_path("stdlib") + os.sep
            self._write([name for name, file in _files().items() if _INSTALLED in file or file.startswith(standard)])

    def _write(self, names: list[str]) -> None:
        with contextlib.suppress(OSError):
            with open(f"{self._note}.{os.getpid()}", "w", encoding="utf-8") as draft:
                draft.write("\n".join(name for name in names if not name.endswith("__main__")))
            os.replace(draft.name, self._note)


def _files() -> dict[str, str]:
    """Each loaded module's file, but for twinhook's own."""
    own = ("twinhook_", "__main__", "sitecustomize")
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {name: file for name, file in files.items() if isinstance(file, str) and not name.startswith(own)}
