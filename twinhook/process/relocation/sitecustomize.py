"""Make any Python that starts in a private copy import the copy's code. Python 3.8, standard library only.

An editable install names the original tree, in a `.pth` file or in an import hook. Both are in place by now.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ORIGIN = os.environ.get("TWINHOOK_ORIGIN", "")
_COPY = os.environ.get("TWINHOOK_COPY", "")


def _moved(path: str) -> str:
    real = os.path.realpath(path)
    if not os.path.isabs(path) or not (real + os.sep).startswith(_ORIGIN + os.sep) or real.startswith(_COPY):
        return path
    inside = real[len(_ORIGIN) :]
    installed = "site-packages" in inside.split(os.sep) or os.path.realpath(_COPY + inside) == real
    return path if installed else _COPY + inside


class _MovedFinder:
    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        from importlib.util import spec_from_file_location

        spec = self._finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or _moved(spec.origin) == spec.origin:
            return spec
        moved = _moved(spec.origin)
        return spec_from_file_location(name, moved) if os.path.exists(moved) else None


def _moved_folder(path: str) -> Any:
    """A path hook, for the folders that are named later: those of namespace packages, or by `sys.path.insert`."""
    if _moved(path) != path:
        for hook in sys.path_hooks:
            try:
                return hook(_moved(path))
            except ImportError:
                continue
    raise ImportError(path)


def _is_editable(finder: Any) -> bool:
    return "editable" in str(getattr(finder, "__module__", ""))


def _load_the_next_one() -> None:
    """This module hides the interpreter's own sitecustomize."""
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
if _ORIGIN and _COPY:
    sys.path[:] = map(_moved, sys.path)
    sys.path_hooks.insert(0, _moved_folder)
    sys.meta_path[:] = [_MovedFinder(finder) if _is_editable(finder) else finder for finder in sys.meta_path]
_load_the_next_one()
