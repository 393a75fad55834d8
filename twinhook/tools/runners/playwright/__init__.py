"""Playwright Test."""

from twinhook.tools.spec import Cache, ToolSpec

TOOL = ToolSpec(
    "playwright",
    ("playwright",),
    f"{__name__}.adapter:Playwright",
    language="javascript",
    caches=(
        Cache(("$PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright")),
        Cache(("$XDG_CACHE_HOME/fontconfig",)),
    ),
    shared_temp=r"playwright-transform-cache[^/]*(/.*)?",
)
