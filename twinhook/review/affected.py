"""Find the twins that a change affects."""

from collections.abc import Collection, Mapping

from twinhook.commands.affecting import FileSet, affecting
from twinhook.languages.files import FileKinds
from twinhook.registry.model import Control, Registry
from twinhook.tools.project import ProjectFiles
from twinhook.workspace.files import reader


def files_of_twins(registry: Registry, files: ProjectFiles | None = None) -> dict[str, FileSet]:
    """List, for each twin, the files that affect it."""
    kinds, read = FileKinds(registry.fixes.tests), reader(registry.root)
    files = files or ProjectFiles(registry.root)
    return {control.id: affecting(control, kinds, files, read) for control in registry.twinned}


def affected(
    registry: Registry, base: Registry | None, changed: Collection[str], known: Mapping[str, FileSet] | None = None
) -> list[Control]:
    """`base` is the registry before the change, if there was one that can be read. `known` is `files_of_twins`."""
    unchanged = set(base.controls if base else ())
    known = known or files_of_twins(registry)
    return [
        control for control in registry.twinned if control not in unchanged or any(known[control.id].among(changed))
    ]
