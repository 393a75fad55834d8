"""The tools that speak the Test Anything Protocol."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("tap", ("ava",), f"{__name__}.adapter:Tap")
