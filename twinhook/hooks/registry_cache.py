"""Keep what the hooks know of the staged registries: a table for the idle hook, the parsed form for the busy one."""

import contextlib
import json
import pickle
import re
from collections.abc import Sequence

from twinhook import globs
from twinhook.commands.affecting import FileSet
from twinhook.commands.check_scripts import possible_scripts
from twinhook.hooks import idle
from twinhook.languages.files import NOT_CODE, FileKinds
from twinhook.mutations.changes import Blob
from twinhook.mutations.plan import touched
from twinhook.registry.model import Control, Fixes, Registry
from twinhook.review.affected import files_of_twins
from twinhook.review.change import LoadedRegistry
from twinhook.tools.project import ProjectFiles
from twinhook.workspace import files
from twinhook.workspace.state import State

_PARSED = "registries.pickle"
"""It lies in the git dir, beside the hooks, so whoever can write it could run code in a commit already."""


def recall(state: State, rows: list[str]) -> list[LoadedRegistry] | None:
    """Give what was saved, if it was saved by this very code for these very files."""
    with contextlib.suppress(Exception):  # A damaged pickle can raise anything, and parsing again mends it.
        table = idle.current_table(state.folder, rows)
        saved_for, loaded = pickle.loads((state.folder / _PARSED).read_bytes())
        if saved_for == [table["code"], table["key"]]:
            return list(loaded)
    return None


def save(state: State, registries: Sequence[Registry], rows: list[str]) -> list[LoadedRegistry]:
    """Work out what affects each twin, and keep it. `rows` are those of the index that the registries came from."""
    loaded = []
    own = {file for registry in registries for file in registry.files}
    read, patterns = set(own), set[str]()
    for registry in registries:
        project = ProjectFiles(registry.root)
        loaded.append(LoadedRegistry(registry, files_of_twins(registry, project)))
        read.update(project.consulted, *(control.patches for control in registry.twinned))
        patterns.update(project.consulted_globs, registry.includes)
    watched = [_watched(each, control) for each in loaded for control in each.registry.twinned]
    included = tuple(pattern for registry in registries for pattern in registry.includes)
    fixes = registries[0].fixes if registries else Fixes()
    kinds = FileKinds(fixes.tests, fixes.source)
    read_globs = [[_ending(glob), globs.regex((glob,)).pattern] for glob in sorted(patterns)]
    table = {
        "code": idle.code_version(),
        "key": idle.key(rows, sorted(read), read_globs),
        "read": sorted(read),
        "globs": read_globs,
        "paths": sorted(own.union(*(each.paths for each in watched))),
        "patterns": sorted({pattern for each in watched for pattern in each.patterns}),
        "scripts": possible_scripts(registries),
        "registries": [globs.regex(included).pattern] if included else [],
        "test_code": kinds.test_code,
        "judged": f"{kinds.source}|{kinds.tests}|(?!{NOT_CODE})",
        "message": fixes.message,
        "weak": fixes.weak,
    }
    with contextlib.suppress(OSError):  # Without them, the next hook is only slower.
        files.write(state.folder / _PARSED, Blob(pickle.dumps(([table["code"], table["key"]], loaded))))
        files.write(state.folder / idle.TABLE, Blob(json.dumps(table).encode()))
    return loaded


def _watched(loaded: LoadedRegistry, control: Control) -> FileSet:
    """List the files that wake the hook for a twin. One that is too slow to run is only checked for stale edits."""
    if control.hook:
        return loaded.files_of[control.id]
    return FileSet(frozenset({*control.patches, *touched(control.edits, files.reader(loaded.registry.root))}))


def _ending(glob: str) -> str:
    """Say how the names of all files that a glob covers end. One that may name a folder covers any name."""
    return re.split(r"[*?\]}]", glob)[-1] if "." in glob.rpartition("/")[2] else ""
