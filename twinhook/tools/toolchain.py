"""Find the folders and variables that a sandboxed control needs for its tools, and nothing beside them."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from twinhook.process.environment import ACTIVE
from twinhook.tools import specs
from twinhook.tools.folders import is_environment

EXTRA = "TWINHOOK_SANDBOX_READ"
"""The user's own list of further paths, in the form of PATH."""

_INSTALLATIONS = [installation for spec in specs() for installation in spec.installations]
_KEPT = {
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TERM", "NO_COLOR", "CI", ACTIVE),
    *(name for spec in specs() for name in spec.sandbox_variables),
    *(installation.variable for installation in _INSTALLATIONS),
}
# Named one by one, because `share` and `etc` of a prefix such as ~/.local hold keyrings and tokens.
_OF_PREFIX = ("lib", "lib64", "libexec", "include")
_OF_ENVIRONMENT = ("bin", *_OF_PREFIX, "share", "pyvenv.cfg", "conda-meta")
_OF_VERSION_MANAGER = ("bin", *_OF_PREFIX, "versions", "installs", "plugins", "pyenv.d", "rbenv.d", "version")


def sandbox_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Keep the variables that tools need. Any other may hold a secret."""
    kept = {name: value for name, value in env.items() if name in _KEPT or name.startswith("LC_")}
    if pre_commit_home(env).is_dir():
        kept["PRE_COMMIT_HOME"] = str(pre_commit_home(env))
    return kept


def toolchain(env: Mapping[str, str], project: Path) -> set[Path]:
    """List the paths to make readable. Pass the user's `env`, so that a registry cannot widen the sandbox."""
    home = home_of(env)
    own = [Path(sys.prefix), Path(sys.base_prefix)]
    environments = [*own, project / ".venv", project / "venv", *_listed(env, "VIRTUAL_ENV")]
    found = {Path(__file__).parents[1], *_packages(env, home)}  # The probes are in twinhook's own package.
    for name in ("PYTHONPATH", "NODE_PATH", EXTRA):
        found.update(_listed(env, name))
    for folder in {*_listed(env, "PATH"), *(Path(prefix, "bin") for prefix in environments)}:
        found.update(_around(folder), _linked_from(folder, project))
    there = (path for path in found if os.path.exists(path) and _may_follow(path, project))
    return {path for path in there if not home.is_relative_to(os.path.realpath(path))}


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home()).resolve()


def pre_commit_home(env: Mapping[str, str]) -> Path:
    cache = Path(env.get("XDG_CACHE_HOME") or home_of(env) / ".cache")
    return Path(env.get("PRE_COMMIT_HOME") or cache / "pre-commit").resolve()


def _listed(env: Mapping[str, str], name: str) -> list[Path]:
    return [Path(entry) for entry in env.get(name, "").split(os.pathsep) if os.path.isabs(entry)]


def _packages(env: Mapping[str, str], home: Path) -> Iterator[Path]:
    """List the compilers and downloaded packages that no folder on PATH leads to."""
    for variable, default, parts in _INSTALLATIONS:
        folders = _listed(env, variable) or ([home / default] if default else [])
        yield from (folder / part for folder in folders for part in parts)
    yield from (home / ".tool-versions", pre_commit_home(env))


def _around(programs: Path) -> Iterator[Path]:
    """List a folder of programs, and what they load."""
    yield programs
    prefix = programs.parent
    if programs.name == "shims":
        yield from (prefix / part for part in _OF_VERSION_MANAGER)
    elif prefix.name == "node_modules" or os.path.isdir(prefix / "pkg/tool"):  # The second is a GOROOT.
        yield prefix
    elif is_environment(prefix):
        yield from (prefix / part for part in _OF_ENVIRONMENT)
    elif programs.name == "bin":
        yield from (prefix / part for part in _OF_PREFIX)


def _may_follow(path: Path, project: Path) -> bool:
    """Whether a path is safe to expose. A link in the project may leave it only for an interpreter or a venv."""
    if not path.is_relative_to(project):
        return True
    real = Path(os.path.realpath(path))
    is_interpreter = real.parent.name == "bin" and real.name.startswith(("python", "pypy"))
    return real.is_relative_to(project) or is_interpreter or is_environment(real.parent)


def _linked_from(programs: Path, project: Path) -> Iterator[Path]:
    """Follow the links in a folder of programs: pipx and uv link their tools, and a venv its interpreter."""
    with contextlib.suppress(OSError):
        for link in [entry.path for entry in os.scandir(programs) if entry.is_symlink() and entry.is_file()]:
            target = Path(os.path.realpath(link))
            if target.is_relative_to("/usr") or not _may_follow(Path(link), project):
                continue
            yield Path(link)
            if target.parent.name == "bin":
                yield from _around(target.parent)
                if (python := target.with_name("python")).is_symlink() and _may_follow(python, project):
                    yield python
                    yield from _around(python.resolve().parent)
