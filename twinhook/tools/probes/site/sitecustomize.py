"""Python imports this at start-up. It installs the unittest probe, then steps aside for the user's own."""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_HERE = os.path.dirname(os.path.abspath(__file__))

sys.path[:] = [path for path in sys.path if path != _HERE]
if "TWINHOOK_UNITTEST" in os.environ:
    sys.path.append(os.path.dirname(_HERE))
    import_module("twinhook_unittest").install()
    sys.path.pop()

_shadowed = PathFinder.find_spec("sitecustomize")
if _shadowed and _shadowed.loader:
    sys.modules["sitecustomize"] = module_from_spec(_shadowed)
    _shadowed.loader.exec_module(sys.modules["sitecustomize"])
