"""Mocha."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("mocha", ("mocha", "_mocha", "ts-mocha"), f"{__name__}.adapter:Mocha", language="javascript")
