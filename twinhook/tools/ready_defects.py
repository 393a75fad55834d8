"""List the ready-made defects to try on a checker that twinhook has no adapter for, or cannot see."""

from twinhook import tools
from twinhook.tools.linter import Linter
from twinhook.tools.ready_defect import ReadyDefect, ready
from twinhook.tools.spec import ToolSpec

# In pieces, or a scanner would take this file for a leak. It is made up, in the form of a GitHub token.
_TOKEN = "ghp" + "_" + "x7Kq2Vb9Lm4Tz8Rw1N" + "c6Hd3Fy5Jp0Gs7Ue2A"
_KEY_HEAD = "-----BEGIN RSA " + "PRIVATE KEY-----"
_PROSE = (".md", ".rst", ".txt", ".html", ".adoc")

_OF_ANY_CHECKER = (
    *ready((".py",), {"debugger": "def NAME() -> None:\n    breakpoint()"}, gap=2),
    *ready((".md",), {"broken-link": "See [the other page](no-such-page.md)."}),
    *ready((".html",), {"broken-link": '<a href="no-such-page.html">The other page</a>'}),
    *ready(_PROSE, {"misspelling": "You will " + "rec" + "ieve an answer."}),
    *ready(_PROSE, {"leaked-token": f'github_token = "{_TOKEN}"', "private-key": _KEY_HEAD}),
    *ready((".py", ".js", ".ts", ".sh"), {"leaked-token": f'github_token="{_TOKEN}"'}),
    *ready((".json", ".toml", ".yml", ".yaml"), {"unreadable": "]: ["}, gap=0),
    ReadyDefect("trailing-whitespace", " \n"),
    ReadyDefect("blank-last-line", "\n"),
)


def ready_defects() -> list[ReadyDefect]:
    """List those of the adapters first, since flake8 knows most of ruff's rules, and pyright most of mypy's."""
    linters = (tool for tool in tools.all_tools() if issubclass(tool, Linter))
    owners: list[type[Linter] | ToolSpec] = [*linters, *tools.specs()]
    return [*(defect for owner in owners for defect in owner.defects), *_OF_ANY_CHECKER]
