"""Restore the environment that the user would run a control in, whoever started twinhook."""

import os
import sys
from pathlib import Path

from twinhook.process.environment import ACTIVE, GIT_LOCAL

# An outer `make -i` or `make -n` would reach into a control's make.
_OUTER_MAKE = frozenset({"MAKEFLAGS", "MFLAGS", "MAKELEVEL"})


def user_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in GIT_LOCAL | _OUTER_MAKE}
    if _is_pre_commits_own(env.get("VIRTUAL_ENV")):
        own = os.path.join(env.pop("VIRTUAL_ENV"), "bin")
        folders = [folder for folder in os.get_exec_path(env) if folder != own]
        env["PATH"] = os.pathsep.join(folders)
        for prefix in (Path(folder).parent for folder in folders):
            if (prefix / "pyvenv.cfg").exists():
                env["VIRTUAL_ENV"] = str(prefix)
                break
    return env | {ACTIVE: "1"}


def _is_pre_commits_own(prefix: str | None) -> bool:
    """Whether pre-commit made this environment for twinhook. It has none of the project's packages."""
    return bool(prefix) and prefix == sys.prefix and Path(sys.prefix).name.startswith("py_env-")
