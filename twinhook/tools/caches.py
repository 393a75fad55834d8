"""Collect what the fence has to know of the tools: their caches, and which of their commands download packages."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from twinhook.tools import either, specs
from twinhook.tools.folders import is_environment
from twinhook.tools.spec import Cache

_DEFAULT_HOMES = {"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share"}

FETCHERS = either(spec.fetches for spec in specs())
"""A regex of the command lines that download packages. The tests that such a tool starts are other processes."""

COMPILED = r"/__pycache__(/[^/]+)?$"
"""A regex of the caches among installed packages. Without them, each run would compile all that it imports again."""

UNIMPORTANT = either([COMPILED, *(spec.optional_paths for spec in specs())])
"""A regex of what tools try to reach on the side, and do without."""

QUIET = {name: value for spec in specs() for name, value in spec.quiet}
"""With these, tools do not look for newer versions of themselves."""

NO_CACHED_RESULTS = {name: value for spec in specs() for name, value in spec.no_cached_results}
"""With these, tools run the checks in every world, whatever they believe the checks to depend on."""


def shared_temp() -> str:
    """Give a regex of the absolute paths in the temp folder that tools share safely between concurrent runs."""
    named = (tempfile.gettempdir(), "/tmp")  # Java ignores TMPDIR.
    folders = dict.fromkeys((*named, *map(os.path.realpath, named)))
    return rf"^(?:{either(map(re.escape, folders))})/(?:{either(spec.shared_temp for spec in specs())})\Z"


def cache_folders(env: Mapping[str, str]) -> dict[str, Cache]:
    """Find the caches that a control with this environment may use, and make those that it may need."""
    home = env.get("HOME") or os.path.expanduser("~")
    defaults = {name: os.path.join(home, folder) for name, folder in _DEFAULT_HOMES.items()}
    variables = {"HOME": home, **defaults, **{name: value for name, value in env.items() if os.path.isabs(value)}}
    found = {}
    for cache in (cache for spec in specs() for cache in spec.caches):
        folder = _folder(cache, variables)
        if folder is None or os.path.join(os.path.realpath(home), "").startswith(os.path.join(folder, "")):
            continue
        if not os.path.isdir(folder) and any(shutil.which(name, path=env.get("PATH")) for name in cache.programs):
            with contextlib.suppress(OSError):  # Then the tool could not make it either.
                os.makedirs(folder)
        if os.path.isdir(folder):
            found[folder] = cache
    return found


def environments(env: Mapping[str, str], linked: Iterable[Path]) -> list[str]:
    """List the Python environments that a control may use, and the folder of twinhook's own probes."""
    on_path = (Path(folder).parent for folder in os.get_exec_path(env))
    found = [*filter(is_environment, [*on_path, *linked]), Path(__file__).parent]
    return list(dict.fromkeys(map(os.path.realpath, found)))


def _folder(cache: Cache, variables: Mapping[str, str]) -> str | None:
    for place in cache.places:
        name, _, below = place.removeprefix("$").partition("/")
        if name in variables:
            first = variables[name].split(os.pathsep)[0]  # GOPATH is a list.
            return os.path.realpath(os.path.join(first, below))
    return None
