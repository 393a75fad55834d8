"""nox."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "nox", ("nox",), f"{__name__}.adapter:Nox", is_task_runner=True, project_caches=(".nox",), banner="nox > "
)
