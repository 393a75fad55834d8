"""From parsed entries to controls and their mutations."""

import os
import shlex
import stat
from typing import Any

from twinhook.errors import RegistryError
from twinhook.mutations import patch
from twinhook.mutations.changes import Blob, Stale
from twinhook.mutations.draft import Draft
from twinhook.mutations.edits import Edit, Patch
from twinhook.mutations.text import excerpt
from twinhook.registry.model import Allow, Control, Mutation, Position
from twinhook.registry.records import ParsedRecord
from twinhook.registry.source import RegistryFile

Defaults = dict[str, Any]


def overlay(defaults: Defaults, entry: ParsedRecord, source: RegistryFile) -> Defaults:
    """An entry's values over the defaults: `env` is merged, and all else replaced."""
    values = defaults | entry.values
    if "env" in entry.values:
        own = {name: value for name, _, value in entry.values["env"]}
        values["env"] = tuple((dict(defaults.get("env", ())) | own).items())
    return values | confinement(defaults, entry, source)


def confinement(inherited: Defaults, entry: ParsedRecord, source: RegistryFile) -> Defaults:
    """Read `wrap`, `container`, `fence` and `allow`, which stand in a control or at the top level. `allow` adds up."""
    values: Defaults = {}
    if "wrap" in entry.values and "container" in entry.values:
        raise source.fault(entry.node("container"), "`container` takes the place of `wrap`; keep one of them")
    if "wrap" in entry.values:
        values |= {"wrap": _wrap(entry, source), "container": None}
    if "container" in entry.values:
        values |= {"wrap": (), "container": entry.values["container"]}
    if "fence" in entry.values:
        values["fence"] = entry.values["fence"]
    if "allow" in entry.values:
        values["allow"] = inherited.get("allow", Allow()) | entry.values["allow"]
    return values


def _wrap(entry: ParsedRecord, source: RegistryFile) -> tuple[str, ...]:
    written = entry.values["wrap"]
    try:
        return tuple(shlex.split(written) if isinstance(written, str) else written)
    except ValueError as error:
        raise source.fault(entry.node("wrap"), f"`wrap` is not a command ({error}): {excerpt(written)}") from None


def control(name: str, line: int, entry: ParsedRecord, defaults: Defaults, source: RegistryFile) -> Control:
    values = overlay({"cwd": source.folder, **defaults}, entry, source)
    mutations, neutrals = (tuple(mutation(source, *row) for row in values.pop(key, ())) for key in ("twin", "neutral"))
    taken = {one.id for one in mutations}
    for neutral in neutrals:
        if neutral.id in taken:
            cause = f"{excerpt(neutral.id)} is the id of both a mutation and a neutral; rename one"
            raise RegistryError(source.file, neutral.position.line, cause)
    found = Control(name, mutations=mutations, neutrals=neutrals, position=Position(source.file, line), **values)
    if found.in_place and found.needs_copy:
        cause = "with `rewrites`, `wrap`, `container` or `pre-commit` it always runs in a copy; remove `in-place`"
        raise source.fault(entry.node("in-place"), cause)
    return found


def mutation(source: RegistryFile, name: str, line: int, entry: ParsedRecord) -> Mutation:
    edits = tuple(_edit(item, source) for item in entry.values.get("edits", [entry]))
    why = entry.values.get("why", "").strip() or None
    expect, accepted, owner = (entry.values.get(key) for key in ("expect", "accepted", "owner"))
    return Mutation(name, edits, why, expect, Position(source.file, line), accepted, owner)


def _edit(entry: ParsedRecord, source: RegistryFile) -> Edit:
    if "patch" not in entry.values:
        return next(value for value in entry.values.values() if isinstance(value, Edit))
    edit = Patch(entry.values["patch"], source.folder)
    try:
        steps = patch.steps(edit, Draft(lambda path: _peek(source, path, whole=path == edit.file)))
    except Stale:
        return edit  # A missing or malformed patch makes its own twin stale, and stops no other.
    for step in steps:
        for path in step.paths:
            if cause := source.trespass(path, follow=step.follows_links):
                raise source.fault(entry.node("patch"), f"the path {excerpt(path)} in {edit.file} {cause}")
    return edit


def _peek(source: RegistryFile, path: str, *, whole: bool) -> Blob | None:
    """Enough of the disk to tell which files a patch means: only the patch itself is read."""
    full = source.root / path
    try:
        if whole and full.is_file():
            return Blob(full.read_bytes())
        return Blob(b"") if os.path.lexists(full) and not stat.S_ISDIR(full.stat().st_mode) else None
    except OSError:
        return None
