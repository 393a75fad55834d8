"""Any tool that writes JUnit XML."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("junit", (), f"{__name__}.adapter:Junit")
