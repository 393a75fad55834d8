"""The tools that speak the Test Anything Protocol."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("tap", ("bats", "ava"), f"{__name__}.adapter:Tap")
