"""The folders that a sandboxed control needs in order to find its tools, and nothing that lies beside them."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

EXTRA = "TWINHOOK_SANDBOX_READ"
"""The user's own list of further paths, in the form of PATH."""

# Named one by one, because `share` and `etc` of a prefix such as ~/.local hold keyrings and tokens.
_OF_PREFIX = ("lib", "lib64", "libexec", "include")
_OF_ENVIRONMENT = ("bin", *_OF_PREFIX, "share", "pyvenv.cfg", "conda-meta")
_OF_VERSION_MANAGER = ("bin", *_OF_PREFIX, "versions", "installs", "plugins", "pyenv.d", "rbenv.d", "version")


def toolchain(env: Mapping[str, str], project: Path) -> set[Path]:
    """`env` is the user's, never a control's: a registry must not be able to widen the sandbox."""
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
    """Compilers and downloaded packages that no folder on PATH leads to."""
    for name, default, parts in (
        ("RUSTUP_HOME", ".rustup", ("toolchains", "settings.toml")),
        ("CARGO_HOME", ".cargo", ("registry", "git")),
        ("GOPATH", "go", ("pkg/mod",)),
    ):
        yield from (folder / part for folder in _listed(env, name) or [home / default] for part in parts)
    for name in ("GOROOT", "GOMODCACHE", "JAVA_HOME"):
        yield from _listed(env, name)
    yield from (home / ".tool-versions", pre_commit_home(env))


def _around(programs: Path) -> Iterator[Path]:
    """A folder of programs, and what they load."""
    yield programs
    prefix = programs.parent
    if programs.name == "shims":
        yield from (prefix / part for part in _OF_VERSION_MANAGER)
    elif prefix.name == "node_modules" or os.path.isdir(prefix / "pkg/tool"):  # The second is a GOROOT.
        yield prefix
    elif _is_environment(prefix):
        yield from (prefix / part for part in _OF_ENVIRONMENT)
    elif programs.name == "bin":
        yield from (prefix / part for part in _OF_PREFIX)


def _is_environment(prefix: Path) -> bool:
    return os.path.exists(prefix / "pyvenv.cfg") or os.path.exists(prefix / "conda-meta")


def _may_follow(path: Path, project: Path) -> bool:
    """The project's own links are not trusted: one may leave it only for an interpreter or a venv."""
    if not path.is_relative_to(project):
        return True
    real = Path(os.path.realpath(path))
    is_interpreter = real.parent.name == "bin" and real.name.startswith(("python", "pypy"))
    return real.is_relative_to(project) or is_interpreter or _is_environment(real.parent)


def _linked_from(programs: Path, project: Path) -> Iterator[Path]:
    """pipx and uv link their tools into a folder on PATH, and a venv links its interpreter."""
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
