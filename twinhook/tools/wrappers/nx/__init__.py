"""Nx."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "nx",
    ("nx",),
    f"{__name__}.adapter:Nx",
    is_task_runner=True,
    project_caches=(".nx",),
    # Its daemon would also keep what it has read of the files.
    no_cached_results=(("NX_SKIP_NX_CACHE", "true"), ("NX_DAEMON", "false")),
    banner=r"\W*NX +Running targets? |Failed tasks:",
)
