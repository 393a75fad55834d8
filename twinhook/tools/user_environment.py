"""Restore the environment that the user would run a control in, whoever started twinhook."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from twinhook.process.environment import ACTIVE, GIT_LOCAL
from twinhook.process.system import PROGRAMS
from twinhook.tools.python import ENVIRONMENTS

# An outer `make -i` or `make -n` would reach into a control's make.
_OUTER_MAKE = frozenset({"MAKEFLAGS", "MFLAGS", "MAKELEVEL"})
LOCAL_PROGRAMS = "node_modules/.bin"


def user_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in GIT_LOCAL | _OUTER_MAKE}
    if _is_pre_commits_own(env.get("VIRTUAL_ENV")):
        own = os.path.join(env.pop("VIRTUAL_ENV"), PROGRAMS)
        folders = [folder for folder in os.get_exec_path(env) if folder != own]
        env["PATH"] = os.pathsep.join(folders)
        for prefix in (Path(folder).parent for folder in folders):
            if _is_venv(prefix):
                env["VIRTUAL_ENV"] = str(prefix)
                break
    return env | {ACTIVE: "1"}


def activated(root: Path, at_install: Mapping[str, str]) -> dict[str, str]:
    """Give the variables that a hook lacks when no terminal has started it, as under a GUI client.

    `at_install` are those of the terminal in which the hook was installed. What the user has activated always wins.
    """
    env = user_environment()
    folders = os.get_exec_path(env)
    changes = {}
    if not (env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") or any(_is_venv(Path(each).parent) for each in folders)):
        homes = [*(root / name for name in ENVIRONMENTS), *map(Path, filter(None, [at_install.get("VIRTUAL_ENV")]))]
        if home := next(filter(_is_venv, homes), None):
            folders.insert(0, str(home / PROGRAMS))
            changes["VIRTUAL_ENV"] = str(home)
    folders += [each for each in at_install.get("PATH", "").split(os.pathsep) if each and each not in folders]
    if changes or folders != os.get_exec_path(env):
        changes["PATH"] = os.pathsep.join(folders)
    return changes


def _is_venv(prefix: Path) -> bool:
    return os.path.exists(prefix / "pyvenv.cfg")


def _is_pre_commits_own(prefix: str | None) -> bool:
    """Whether pre-commit or prek made this environment for twinhook. It has none of the project's packages."""
    own = Path(sys.prefix)
    is_preks = own.name.startswith("python-") and own.parent.name == "hooks"
    return bool(prefix) and prefix == sys.prefix and (own.name.startswith("py_env-") or is_preks)
