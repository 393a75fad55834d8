"""`init`: a project's first registry."""

import json
import os
from pathlib import Path

from twinhook import locate
from twinhook.authoring.find_controls import FoundControls, find_controls
from twinhook.errors import UsageError
from twinhook.registry.load import load_file
from twinhook.registry.model import Registry
from twinhook.registry.schema import json_schema
from twinhook.registry.yaml_style import YamlStyle

SCHEMA_FILE = "twinhook.schema.json"

_HEAD = f"""\
# yaml-language-server: $schema=./{SCHEMA_FILE}
version: 1

# A control is a command whose green you trust. Its twin lists the defects that it must catch:
#
#     twin:
#       last-item-sold-twice:
#         replace: {{file: shop/stock.py, old: "left < 1", new: "left < 0"}}
#
# `twinhook suggest`, `mine` and `add` write twins for you; `twinhook run` proves them.
"""
_FIXES = """
fixes:
  # Many regression tests fail on the old code by an exception, and that exception is the bug.
  # `source` accepts one that runs through this project's own code. Without it, only assertions count.
  raises: [source]
"""


def write_registry(folder: Path, found: FoundControls | None = None) -> Registry:
    """Write the registry, and the schema that its first line names. No file is ever overwritten."""
    for taken in (locate.find(folder), folder / "twinhook.yml"):
        if taken and os.path.lexists(taken):
            raise UsageError(f"{taken} exists, and was left as it is. `twinhook coverage` lists what it lacks.")
    text = _text(found or find_controls(folder))
    registry = _loaded(folder, text)
    try:
        if not os.path.lexists(folder / SCHEMA_FILE):
            (folder / SCHEMA_FILE).write_text(json.dumps(json_schema(), indent=2) + "\n", encoding="utf-8")
        with (folder / locate.NAME).open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename or locate.NAME}: {error.strerror}.") from None
    return registry


def detected(folder: Path) -> Registry:
    """The registry that `init` would write."""
    return _loaded(folder, _text(find_controls(folder)))


def _loaded(folder: Path, text: str) -> Registry:
    root = locate.project_root(folder / locate.NAME)
    file = (folder.resolve() / locate.NAME).relative_to(root).as_posix()
    return load_file(root, file, {file: text})


def _text(found: FoundControls) -> str:
    spelling = YamlStyle()
    lines = ["controls:"]
    for id, entry in found.controls.items():
        lines += [f"  {spelling.flow(id)}:", *(f"    {spelling.block_pair(*pair, 4)}" for pair in entry.items())]
    if not found.controls:
        lines += ["  # tests:", "  #   run: ./run-the-tests.sh"]
    lines += [f"  # {id} is left out, because it runs: {' '.join(call.split())}" for id, call in found.left_out.items()]
    if found.discover:
        lines += ["", "# `twinhook coverage` reports the checks here that no control runs."]
        lines += [spelling.flow_pair("discover", found.discover)]
    return _HEAD + "\n".join(lines) + "\n" + _FIXES
