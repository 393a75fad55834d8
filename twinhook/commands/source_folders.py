"""Find the folders of source code in which no mutation changes a file."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from twinhook.commands.project_files import shared_files
from twinhook.commands.resolve import resolve
from twinhook.languages.files import FileKinds
from twinhook.mutations.changes import Read
from twinhook.mutations.plan import touched
from twinhook.registry.model import Registry
from twinhook.tools.project import ProjectFiles


@dataclass(frozen=True)
class SourceFolder:
    """A folder, and the number of its source files."""

    path: str
    """`.` stands for the files at the top alone. Any other folder includes those below it."""
    files: int


def untouched_folders(registry: Registry, read: Read, check_scripts: Collection[str]) -> tuple[SourceFolder, ...]:
    """List the outermost ones, largest first. The controls' own scripts are not source."""
    kinds, files = FileKinds(registry.fixes.tests, registry.fixes.source), ProjectFiles(registry.root)
    scripts = {*check_scripts, *(path for control in registry.controls for path in resolve(control, files).executed)}
    mutations = (mutation for control in registry.controls for mutation in control.mutations)
    mutated = {path for mutation in mutations for path in touched(mutation.edits, read)}
    reached = {folder for path in mutated for folder in _folders_of(path)}
    counts: Counter[str] = Counter()
    for path in shared_files(registry.root):
        if kinds.is_source(path) and path not in scripts:
            counts.update([folder for folder in _folders_of(path) if folder not in reached][:1])
    return tuple(SourceFolder(*pair) for pair in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def _folders_of(path: str) -> list[str]:
    """List the folders that hold a file, outermost first."""
    return [str(folder) for folder in reversed(PurePosixPath(path).parents[:-1])] or ["."]
