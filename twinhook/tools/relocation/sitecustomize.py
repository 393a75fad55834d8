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
_MAIN_CHECKOUT = os.environ.get("TWINHOOK_MAIN_CHECKOUT", "")
_INTERPRETER = os.path.realpath(sys.base_prefix)


def _is_in(path: str, folder: str) -> bool:
    return bool(folder) and (path + os.sep).startswith(folder + os.sep)


def _moved(path: str) -> str:
    """Give the copy's counterpart of the project's code, and any other path as it is."""
    real = os.path.realpath(path)
    if not os.path.isabs(path) or _is_in(real, _COPY) or "site-packages" in real.split(os.sep):
        return path
    if _is_in(real, _ORIGIN):
        place = _COPY + real[len(_ORIGIN) :]
    elif _is_in(real, _MAIN_CHECKOUT):
        place = _COPY + real[len(_MAIN_CHECKOUT) :]
    else:
        return path
    is_interpreter = _is_in(real, _INTERPRETER) and not _is_in(_ORIGIN, _INTERPRETER)
    return path if is_interpreter or os.path.realpath(place) == real else place


class _MovedFinder:
    """Redirects an import from the user's tree to the copy."""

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
    """Move a folder that is named after start-up, by a namespace package or by `sys.path.insert`."""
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
    """Import the interpreter's own sitecustomize, which this module hides."""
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
