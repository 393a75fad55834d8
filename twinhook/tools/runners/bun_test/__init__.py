"""`bun test`."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("bun-test", ("bun",), f"{__name__}.adapter:BunTest", language="javascript")
