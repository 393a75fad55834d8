"""Find the twins that a change affects."""

from collections.abc import Collection, Mapping

from twinhook.commands.affecting import FileSet, affecting
from twinhook.languages.files import FileKinds
from twinhook.registry.model import Control, Registry
from twinhook.tools.project import ProjectFiles
from twinhook.workspace.files import reader


def files_of_twins(registry: Registry, files: ProjectFiles) -> dict[Control, FileSet]:
    """List, for each twin, the files that affect it."""
    kinds, read = FileKinds(registry.fixes.tests), reader(registry.root)
    return {control: affecting(control, kinds, files, read) for control in registry.twinned}


def affected(files_of: Mapping[Control, FileSet], base: Collection[Control], changed: Collection[str]) -> list[Control]:
    """List the twins that are not among the `base` controls as they are now, or that a `changed` file affects."""
    unchanged = set(base)
    return [control for control, files in files_of.items() if control not in unchanged or any(files.among(changed))]
