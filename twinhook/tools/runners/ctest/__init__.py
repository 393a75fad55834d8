"""ctest, with GoogleTest."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("ctest", ("ctest",), f"{__name__}.adapter:Ctest", language="c", banner=r"Errors while running CTest")
