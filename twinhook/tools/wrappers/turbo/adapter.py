"""Turborepo, which runs a package script in many workspaces."""

from collections.abc import Sequence

from twinhook.languages.shell.calls import option_values, without
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, Started
from twinhook.tools.tool import TaskRunner
from twinhook.tools.wrappers.npm.adapter import in_workspaces

_FILTERS = ("--filter", "-F")
_VALUED = (*_FILTERS, "--concurrency", "--cache-dir", "--output-logs", "--log-order", "--log-prefix", "--ui")


class Turbo(TaskRunner):
    """Finds the package scripts that a call runs."""

    name = "turbo"

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        end = words.index("--") if "--" in words else len(words)
        tasks = [word for word in without(words[1:end], ("run",), _VALUED) if not word.startswith("-")]
        return in_workspaces(files, folder, "turbo.json", tasks, option_values(words[1:end], *_FILTERS))

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        launch.env["TURBO_ENV_MODE"] = "loose"  # Otherwise it hides the probes' variables from its tasks.
