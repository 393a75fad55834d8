"""tox. Each of its environments holds an installed copy of the project, so no two trees may share one."""

from twinhook.tools.spec import BuildFolder, Cache, ToolSpec

_SETTINGS = ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml")
_KEYS = tuple(table + key for table in ("", "tox.", "tox:tox.", "tool.tox.") for key in ("work_dir", "toxworkdir"))

TOOL = ToolSpec(
    "tox",
    ("tox",),
    f"{__name__}.adapter:Tox",
    is_task_runner=True,
    caches=(Cache(("$TOX_WORK_DIR",)),),
    project_caches=(".tox",),
    build_folders=(BuildFolder(("TOX_WORK_DIR",), _SETTINGS, _KEYS, r"\{(toxinidir|tox_root)\}"),),
    banner=r"\S+: (exit -?\d+ \(|commands(_pre|_post)?\[\d+\]> )|  \S+: FAIL code |  evaluation failed :\(",
)
