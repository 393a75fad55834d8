"""Whether a hook has nothing to do, told without the registry's parser or the engine. Every commit pays for this."""

import json
import os
import re
from pathlib import Path

from twinhook import __version__
from twinhook.errors import TwinhookError
from twinhook.fixes.files import FIX_SUBJECT, Kinds, language
from twinhook.git import staged
from twinhook.process.environment import ACTIVE
from twinhook.registry.locate import NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IDS = {"pre-commit": "twinhook", "commit-msg": "twinhook-fix"}
TABLE = "triggers.json"
FORMAT = [1, __version__]
"""A table of any other format is made anew."""
_NO_REGISTRY = {"paths": [], "patterns": [], "kinds": [], "message": FIX_SUBJECT, "weak": "block"}


def is_off(stage: str) -> bool:
    return bool(os.environ.get(ACTIVE)) or IDS[stage] in map(str.strip, os.environ.get("SKIP", "").split(","))


def is_idle(stage: str, file: str | None = None) -> bool:
    """When in doubt, no."""
    try:
        return is_off(stage) or _is_idle(staged.work_tree(Path.cwd()), file)
    except (TwinhookError, OSError, ValueError, LookupError, TypeError, re.error):
        return False


def _is_idle(root: Path, file: str | None) -> bool:
    paths = staged.paths(root)
    if not paths:
        return True
    state = staged.git_folder(root) / "twinhook"
    table = current_table(state, staged.rows(root))
    kinds = Kinds(*table["kinds"])
    source, tests = any(map(kinds.is_source, paths)), any(kinds.is_test(path) and language(path) for path in paths)
    if file is not None:
        from twinhook.hooks.message import Message

        return not ((source or tests) and Message(root, file).claims_a_fix(table["message"]))
    if (state / "journal.json").exists() or (source and tests and table["weak"] != "off"):
        return False
    if not set(table["paths"]).isdisjoint(paths):
        return False
    # Compiling a pattern costs more than all the rest, so only those are tried whose fixed start fits.
    fitting = ((pattern, path) for start, pattern in table["patterns"] for path in paths if path.startswith(start))
    return not any(re.match(pattern, path) for pattern, path in fitting)


def current_table(state: Path, rows: list[str]) -> "dict[str, Any]":
    if not registries(rows):
        return _NO_REGISTRY
    table: dict[str, Any] = json.loads((state / TABLE).read_bytes())
    if table["format"] != FORMAT or table["key"] != key(rows, table["read"], table["includes"]):
        raise LookupError("the table is of another registry")
    return table


def registries(rows: list[str]) -> list[str]:
    """The staged one at the root; else the outermost ones in subfolders."""
    found = [row.partition("\t")[2] for row in rows if row.endswith((f"\t{NAME}", f"/{NAME}"))]
    folders = [path.removesuffix(NAME) for path in found]
    return [own + NAME for own in folders if not any(own != other and own.startswith(other) for other in folders)]


def key(rows: list[str], read: list[str], includes: list[list[str]]) -> list[str]:
    """The rows of the index that a table follows from: registries, patches, package scripts and links."""
    own = set(read)
    endings = (NAME, "package.json", *{name[-6:] for name in read}, *(ending for ending, _ in includes))
    likely = ((row, row.partition("\t")[2]) for row in rows if row.endswith(endings) or row.startswith("120000"))
    return [
        row
        for row, path in likely
        if path in own or row[:2] == "12" or path.endswith(endings[:2]) or any(re.match(p, path) for _, p in includes)
    ]
