"""Say where tools keep their downloads and builds, and which of their commands download packages."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from twinhook.tools.folders import is_environment


@dataclass(frozen=True)
class Cache:
    """A folder that a tool fills by itself, and can fill again."""

    programs: tuple[str, ...]
    """If one of these is installed, the folder is made when it is missing."""
    places: tuple[str, ...]
    """The first whose variable is set counts."""
    protected: tuple[str, ...] = ()
    """What the folder also holds, and is no cache."""


_PYTHON = ("python", "python3")
_DEFAULT_HOMES = {"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share"}
_OF_CARGO = ("bin", "env", "config", "config.toml", "credentials", "credentials.toml", ".crates.toml", ".crates2.json")
CACHES = (
    Cache(_PYTHON, ("$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip")),
    Cache(_PYTHON, ("$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv")),
    Cache(_PYTHON, ("$PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit")),
    Cache(_PYTHON, ("$VIRTUALENV_OVERRIDE_APP_DATA", "$XDG_CACHE_HOME/virtualenv")),
    Cache((), ("$XDG_DATA_HOME/virtualenv",)),
    Cache(("prek",), ("$PREK_HOME", "$XDG_CACHE_HOME/prek")),
    Cache(("poetry",), ("$POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"), ("virtualenvs",)),
    Cache(("pdm",), ("$PDM_CACHE_DIR", "$XDG_CACHE_HOME/pdm")),
    Cache((), ("$BLACK_CACHE_DIR", "$XDG_CACHE_HOME/black")),
    Cache((), ("$PYLINTHOME", "$XDG_CACHE_HOME/pylint")),
    Cache((), ("$MYPY_CACHE_DIR",)),
    Cache((), ("$RUFF_CACHE_DIR",)),
    Cache((), ("$PYTHONPYCACHEPREFIX",)),
    Cache((), ("$TOX_WORK_DIR",)),
    Cache(("npm",), ("$npm_config_cache", "$NPM_CONFIG_CACHE", "$HOME/.npm")),
    Cache(("corepack",), ("$COREPACK_HOME", "$XDG_CACHE_HOME/node")),
    Cache((), ("$XDG_CACHE_HOME/node-gyp",)),
    Cache(("yarn",), ("$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn")),
    Cache((), ("$HOME/.yarn/berry",)),
    Cache(("pnpm",), ("$XDG_CACHE_HOME/pnpm",)),
    Cache(("pnpm",), ("$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store")),
    Cache(("bun",), ("$BUN_INSTALL_CACHE_DIR", "$HOME/.bun/install/cache")),
    Cache((), ("$PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright")),
    Cache((), ("$XDG_CACHE_HOME/fontconfig",)),
    Cache(("go",), ("$GOCACHE", "$XDG_CACHE_HOME/go-build")),
    Cache(("go",), ("$GOPATH/pkg", "$HOME/go/pkg")),
    Cache(("go",), ("$GOMODCACHE",)),
    Cache(("go",), ("$XDG_CONFIG_HOME/go/telemetry",)),
    Cache(("golangci-lint",), ("$GOLANGCI_LINT_CACHE", "$XDG_CACHE_HOME/golangci-lint")),
    Cache(("staticcheck",), ("$XDG_CACHE_HOME/staticcheck",)),
    Cache(("cargo",), ("$CARGO_HOME", "$HOME/.cargo"), _OF_CARGO),
    Cache(("cargo",), ("$CARGO_TARGET_DIR", "$CARGO_BUILD_TARGET_DIR")),
    Cache(("cargo",), ("$CARGO_BUILD_BUILD_DIR",)),
    Cache(("ccache",), ("$CCACHE_DIR", "$XDG_CACHE_HOME/ccache")),
    Cache(("sccache",), ("$SCCACHE_DIR", "$XDG_CACHE_HOME/sccache")),
    Cache(("mvn",), ("$HOME/.m2",), ("settings.xml", "settings-security.xml", "toolchains.xml")),
    Cache(("gradle",), ("$GRADLE_USER_HOME", "$HOME/.gradle"), ("gradle.properties", "init.gradle", "init.d")),
    Cache(("composer",), ("$COMPOSER_CACHE_DIR", "$XDG_CACHE_HOME/composer")),
    Cache(("bundle",), ("$HOME/.bundle/cache",)),
    Cache(("rubocop",), ("$XDG_CACHE_HOME/rubocop_cache",)),
)

_PYTHON_MODULE = r"(python|pypy)\S* (-\S+ )*?(-m ?|\S*/)"
FETCHERS = "|".join(
    (
        rf"{_PYTHON_MODULE}(pip[\d.]*|__pip-runner__\.py) (\S+ )*?(install|download|wheel) ",
        rf"{_PYTHON_MODULE}(pre[-_]commit|nodeenv|(poetry|pdm|pipenv) (install|sync|lock)) ",
        r"(uv|cargo) (?!publish)|(uvx|rustup|go|prek) |(npm|bun) (ci|i|install|add|exec|x) ",
        r"node \S*/(corepack|(yarn|pnpm)\S* (install|i|dlx)) ",
        r"git-remote-https? |ssh .*git-upload-pack",
        r"java .*(classworlds\.launcher\.Launcher|MavenWrapperMain|GradleDaemon|GradleWrapperMain) ",
        r"(ruby|php)\S* \S*(bundle|composer)\S* install ",
    )
)
"""A regex of the command lines that download packages. The tests that such a tool starts are other processes."""

COMPILED = r"/__pycache__(/[^/]+)?$"
"""A regex of the caches among installed packages. Without them, each run would compile all that it imports again."""

UNIMPORTANT = rf"{COMPILED}|/\.pyenv/shims/|/\.lock$|^/run/systemd/journal/|^/dev/log$"
"""A regex of what tools try to reach on the side, and do without."""

QUIET = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "npm_config_update_notifier": "false"}
"""With these, tools do not look for newer versions of themselves."""


def cache_folders(env: Mapping[str, str]) -> dict[str, Cache]:
    """Find the caches that a control with this environment may use, and make those that it may need."""
    home = env.get("HOME") or os.path.expanduser("~")
    defaults = {name: os.path.join(home, folder) for name, folder in _DEFAULT_HOMES.items()}
    variables = {"HOME": home, **defaults, **{name: value for name, value in env.items() if os.path.isabs(value)}}
    found = {}
    for cache in CACHES:
        folder = _folder(cache, variables)
        if folder is None or os.path.join(os.path.realpath(home), "").startswith(os.path.join(folder, "")):
            continue
        if not os.path.isdir(folder) and any(shutil.which(name, path=env.get("PATH")) for name in cache.programs):
            with contextlib.suppress(OSError):  # The tool could not have made it either.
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
