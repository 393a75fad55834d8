"""The environment that the user would run a control in, whoever started twinhook."""

import os
import sys
from pathlib import Path

ACTIVE = "TWINHOOK_ACTIVE"
"""Set for every control in every world, so that a hook which a control starts does not start it again."""

GIT_LOCAL = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_CONFIG_COUNT",
        "GIT_CONFIG_PARAMETERS",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
"""`git rev-parse --local-env-vars`. With these, a test that runs git would write into the user's repository."""

# An outer `make -i` or `make -n` would reach into a control's make.
_OUTER_MAKE = frozenset({"MAKEFLAGS", "MFLAGS", "MAKELEVEL"})
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


def user_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in GIT_LOCAL | _OUTER_MAKE}
    if _is_pre_commits_own(env.get("VIRTUAL_ENV")):
        own = os.path.join(env.pop("VIRTUAL_ENV"), "bin")
        folders = [folder for folder in os.get_exec_path(env) if folder != own]
        env["PATH"] = os.pathsep.join(folders)
        if active := next((Path(f).parent for f in folders if Path(f).parent.joinpath("pyvenv.cfg").exists()), None):
            env["VIRTUAL_ENV"] = str(active)
    return env | {ACTIVE: "1"}


def _is_pre_commits_own(prefix: str | None) -> bool:
    """`language: python` runs twinhook in an environment that has none of the project's packages."""
    return bool(prefix) and prefix == sys.prefix and Path(sys.prefix).name.startswith("py_env-")


def relocated(env: dict[str, str], origin: Path, copy: Path) -> dict[str, str]:
    """For a control that runs in a private copy, and must run the copy's code."""

    def moved(entry: str) -> str:
        path = Path(entry)
        if not path.is_relative_to(origin):
            return entry
        place = copy / path.relative_to(origin)
        return entry if place.resolve() == path.resolve() else str(place)

    lists = {name: os.pathsep.join(map(moved, env[name].split(os.pathsep))) for name in _SEARCH_PATHS if env.get(name)}
    python_path = filter(None, (str(Path(__file__).parent / "relocation"), lists.get("PYTHONPATH")))
    own = {
        "PYTHONPATH": os.pathsep.join(python_path),
        "TWINHOOK_ORIGIN": str(origin),
        "TWINHOOK_COPY": str(copy),
        "UV_NO_SYNC": "1",  # Or `uv run` would point the shared environment at the copy.
    }
    return env | lists | own
