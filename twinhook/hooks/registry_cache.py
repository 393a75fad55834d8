"""What the hooks keep of the staged registries: a table for the idle hook, and the parsed form for the busy one."""

import contextlib
import json
import pickle
import re
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook import globs
from twinhook.fixes.files import Kinds
from twinhook.hooks import idle
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Registry
from twinhook.review import affected
from twinhook.workspace import files
from twinhook.workspace.state import State

_PARSED = "registries.pickle"
"""It lies in the git dir, beside the hooks, so whoever can write it could run code in a commit already."""


@dataclass(frozen=True)
class Loaded:
    registry: Registry
    triggers: dict[str, affected.Trigger]


def recall(state: State, rows: list[str]) -> list[Loaded] | None:
    """None unless it was saved for these very registries."""
    with contextlib.suppress(Exception):  # A damaged pickle can raise anything, and parsing again mends it.
        key = idle.current_table(state.folder, rows)["key"]
        format, saved_for, loaded = pickle.loads((state.folder / _PARSED).read_bytes())
        if (format, saved_for) == (idle.FORMAT, key):
            return list(loaded)
    return None


def save(state: State, loaded: Sequence[Loaded], rows: list[str]) -> None:
    """`rows` are those of the index that the registries were loaded from."""
    registries = [each.registry for each in loaded]
    found = [each.triggers[control.id] for each in loaded for control in each.registry.twinned if control.hook]
    own = [file for registry in registries for file in registry.files]
    read = sorted({*own, *(patch for r in registries for control in r.twinned for patch in affected.patches(control))})
    patterns = (glob for registry in registries for glob in registry.includes)
    includes = [[_ending(glob), globs.regex((glob,)).pattern] for glob in patterns]
    fixes, key = registries[0].fixes, idle.key(rows, read, includes)
    kinds = Kinds.of(fixes)
    table = {
        "format": idle.FORMAT,
        "key": key,
        "read": read,
        "includes": includes,
        "paths": sorted({*own, *(path for paths, _ in found for path in paths)}),
        "patterns": sorted({pattern for _, patterns in found for pattern in patterns}),
        "kinds": [kinds.tests, kinds.source],
        "message": fixes.message,
        "weak": fixes.weak,
    }
    with contextlib.suppress(OSError):  # Without them, the next hook is only slower.
        files.write(state.folder / _PARSED, Blob(pickle.dumps((idle.FORMAT, key, loaded))))
        files.write(state.folder / idle.TABLE, Blob(json.dumps(table).encode()))


def _ending(glob: str) -> str:
    """How all the files that it covers end. One that may name a folder covers any."""
    return re.split(r"[*?\]}]", glob)[-1] if "." in glob.rpartition("/")[2] else ""
