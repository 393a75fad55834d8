"""mypy."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import Cache, ToolSpec

TOOL = ToolSpec(
    "mypy",
    ("mypy",),
    f"{__name__}.adapter:Mypy",
    caches=(Cache(("$MYPY_CACHE_DIR",)),),
    project_caches=(".mypy_cache",),
    accident_lines=(
        AccidentLine("[syntax]", r".*  \[syntax\]$", "broken"),
        AccidentLine("[import-not-found]", r".*  \[import-not-found\]$", "broken"),
    ),
)
