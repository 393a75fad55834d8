"""Nx, where its targets are the package scripts of workspaces."""

from collections.abc import Sequence

from twinhook.languages.shell.calls import option_lists
from twinhook.tools.project import ProjectFiles, Started
from twinhook.tools.tool import TaskRunner
from twinhook.tools.wrappers.npm.adapter import in_workspaces


class Nx(TaskRunner):
    """Finds the package scripts that a call runs."""

    name = "nx"

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        command, subject, *_ = [*(word for word in words[1:] if not word.startswith("-")), "", ""]
        if command in ("run-many", "affected"):
            targets, projects = _listed(words, "-t", "--target", "--targets"), _listed(words, "-p", "--projects")
        elif command == "run":
            targets, projects = subject.split(":")[1:2], subject.split(":")[:1]
        else:
            targets, projects = [command], [subject] if subject else []
        return in_workspaces(files, folder, "nx.json", targets, projects)


def _listed(words: Sequence[str], *options: str) -> list[str]:
    return [name for value in option_lists(words, *options) for name in value.split(",")]
