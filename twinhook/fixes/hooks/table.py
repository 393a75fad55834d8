"""Write what the idle hook needs to know of the staged registries."""

import contextlib
import json
import re
from collections.abc import Sequence

from twinhook import globs
from twinhook.fixes import triggers
from twinhook.fixes.files import Kinds
from twinhook.fixes.hooks import idle
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Registry
from twinhook.workspace import files
from twinhook.workspace.state import State


def save(state: State, registries: Sequence[Registry], rows: list[str]) -> None:
    """`rows` are those of the index that the registries were loaded from."""
    twins = [(control, registry) for registry in registries for control in registry.twinned if control.hook]
    found = [triggers.trigger(control, registry) for control, registry in twins]
    own = [file for registry in registries for file in registry.files]
    read = sorted({*own, *(patch for control, _ in twins for patch in triggers.patches(control))})
    includes = [
        [re.split(r"[*?\]}]", glob)[-1] if "." in glob.rpartition("/")[2] else "", globs.regex((glob,)).pattern]
        for registry in registries
        for glob in registry.includes
    ]
    fixes = registries[0].fixes
    kinds = Kinds.of(fixes)
    table = {
        "format": idle.FORMAT,
        "key": idle.key(rows, read, includes),
        "read": read,
        "includes": includes,
        "paths": sorted({*own, *(path for paths, _ in found for path in paths)}),
        "patterns": sorted({pattern for _, patterns in found for pattern in patterns}),
        "kinds": [kinds.tests, kinds.source],
        "message": fixes.message,
        "weak": fixes.weak,
    }
    with contextlib.suppress(OSError):  # Without it, the next hook is only slower.
        files.write(state.folder / idle.TABLE, Blob(json.dumps(table).encode()))
