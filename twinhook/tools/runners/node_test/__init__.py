"""Node.js and its test runner."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "node-test",
    ("node", "nodejs", "tsx"),
    f"{__name__}.adapter:NodeTest",
    language="javascript",
    always_prepared=True,
    shared_temp=r"(node-compile-cache|v8-compile-cache[^/]*|tsx-[^/]*)(/.*)?",
    sandbox_variables=("NODE_PATH",),
    banner=r"Node\.js v\d",
)
