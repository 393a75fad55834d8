"""Python imports this at start-up. It readies the unittest probe, then steps aside for the user's own sitecustomize."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_INSTALLERS = {
    "unittest": ("twinhook_unittest", "install"),
    "django.test.runner": ("twinhook_unittest", "install_in_django"),
    "coverage.cmdline": ("twinhook_coverage", "lift_floor"),
}
"""For each module, the probe and its function that is called with it once it has loaded."""


class _WhenUnittestLoads:
    """An import hook. Most programs never load unittest, and importing it here would slow them all."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name in _INSTALLERS else None
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_install(module: Any) -> None:
            load(module)
            folders = [_HERE, os.path.join(_HERE, os.pardir, os.pardir, os.pardir, "probes")]
            sys.path += folders
            probe_name, function = _INSTALLERS[name]
            probe = __import__(probe_name)
            del sys.path[-len(folders) :]
            getattr(probe, function)(module)

        spec.loader.exec_module = load_and_install
        return spec


sys.path[:] = [path for path in sys.path if path != _HERE]
if "TWINHOOK_UNITTEST" in os.environ:
    sys.meta_path.insert(0, _WhenUnittestLoads())

_shadowed = PathFinder.find_spec("sitecustomize")
if _shadowed and _shadowed.loader:
    sys.modules["sitecustomize"] = module_from_spec(_shadowed)
    _shadowed.loader.exec_module(sys.modules["sitecustomize"])
