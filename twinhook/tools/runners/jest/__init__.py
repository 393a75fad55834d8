"""Jest."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "jest",
    ("jest", "react-scripts"),
    f"{__name__}.adapter:Jest",
    language="javascript",
    shared_temp=r"jest_[^/]*(/.*)?",
)
