"""Tell that a hook has nothing to do, without loading the registry or the engine. Every commit pays for this.

The answer comes from a table that the last busy hook left: see `idle_table`.
"""

import json
import os
import re
from pathlib import Path

from twinhook.change.trigger import Trigger
from twinhook.errors import TwinhookError
from twinhook.git import staged
from twinhook.locate import NAME
from twinhook.process.environment import ACTIVE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IDS = {"pre-commit": "twinhook", "commit-msg": "twinhook-fix"}
"""For each of git's stages, the id of twinhook's hook."""
TABLE = "triggers.json"
_LINK_MODE = "120000"


def is_off(stage: str) -> bool:
    """Say whether the user skips this hook, or a control that twinhook runs has started it."""
    skipped = [id.strip() for id in os.environ.get("SKIP", "").split(",")]
    return bool(os.environ.get(ACTIVE)) or IDS[stage] in skipped


def named_range(stage: str) -> tuple[str, str] | None:
    """Give the commits that `pre-commit run --from-ref A --to-ref B` asks about. prek names them alike."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (start, end) if start and end and stage == "pre-commit" else None


def is_run_by_hand() -> bool:
    """Say whether `pre-commit run` has started the hook, and no commit is being made."""
    return bool(os.environ.get("PRE_COMMIT")) and "GIT_INDEX_FILE" not in os.environ


def is_idle(stage: str, file: str | None = None) -> bool:
    """`file` holds the commit message. When in doubt, the answer is no."""
    try:
        return is_off(stage) or (not named_range(stage) and _is_idle(staged.work_tree(Path.cwd()), stage, file))
    except (TwinhookError, OSError, ValueError, LookupError, TypeError, re.error):
        return False


def _is_idle(root: Path, stage: str, file: str | None) -> bool:
    paths = staged.paths(root)
    if not paths:
        return not is_run_by_hand()
    state = staged.git_folder(root) / "twinhook"
    triggers = (Trigger(**fields) for fields in _current_table(state, staged.rows(root))[stage])
    message = None
    if file is not None:
        from twinhook.git.message import Message, edited_message

        message = Message(edited_message(root, file))
    return not any(each.fires(paths, lambda: staged.added(root), message, str(state)) for each in triggers)


def _current_table(state: Path, rows: list[str]) -> "dict[str, Any]":
    """Read the table. Raises `LookupError` if other code wrote it, or if it was made from other files."""
    table: dict[str, Any] = json.loads((state / TABLE).read_bytes())
    if table["code"] != code_version() or table["key"] != key(rows, table["read"], table["globs"]):
        raise LookupError("the table is out of date")
    return table


def code_version() -> list[int]:
    """Sum up twinhook's own files, so that any upgrade or edit of them gives another answer."""
    count = size = time = 0
    folders = [os.path.dirname(os.path.dirname(__file__))]
    for folder in folders:  # It grows on the way.
        for entry in os.scandir(folder):
            if entry.is_dir():
                folders += [entry.path] if not entry.name.startswith(("_", "bundled")) else []
            else:
                status = entry.stat()
                count, size, time = count + 1, size + status.st_size, time + status.st_ctime_ns + status.st_mtime_ns
    return [count, size, time]


def key(rows: list[str], read: list[str], globs: list[list[str]]) -> list[str]:
    """Pick the rows of the index that a table follows from: registries, links, and the files that were `read`.

    Each of the `globs` is how its files' names end, and then its regex.
    """
    own = set(read)
    endings = (NAME, *{name[-6:] for name in read}, *(ending for ending, _ in globs))
    picked = []
    for row in rows:
        if row.startswith(_LINK_MODE):
            picked.append(row)
        elif row.endswith(endings):  # This quick test spares most of a large index the others.
            path = row.partition("\t")[2]
            if path in own or path.endswith(NAME) or any(re.match(regex, path) for _, regex in globs):
                picked.append(row)
    return picked
