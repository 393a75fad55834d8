"""Ruff."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import Cache, ToolSpec

TOOL = ToolSpec(
    "ruff",
    ("ruff",),
    f"{__name__}.adapter:Ruff",
    caches=(Cache(("$RUFF_CACHE_DIR",)),),
    project_caches=(".ruff_cache",),
    accident_lines=(
        AccidentLine("invalid-syntax", r"(.*: |\s*)invalid-syntax\b", "broken"),
        AccidentLine("ruff failed", r"ruff failed", "broken"),
        AccidentLine("error: ", r"error: Failed to parse", "broken"),
    ),
)
