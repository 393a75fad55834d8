"""bats."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("bats", ("bats",), f"{__name__}.adapter:Bats", language="shell")
