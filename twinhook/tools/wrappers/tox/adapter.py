"""tox 4: the commands of its environments, and a plugin that passes the probes on to them."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from twinhook.languages.shell.calls import option_lists, option_values
from twinhook.tools import python
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, Started, Task, UsualCommand, join
from twinhook.tools.tool import TaskRunner
from twinhook.tools.wrappers.tox.config import CONFIG_FILES, ToxConfig

_PROBE = Path(__file__).parent / "probe"
_RUN_NOTHING = {"list", "l", "config", "c", "devenv", "d", "depends", "de", "exec", "e", "--notest", "--version"}


class Tox(TaskRunner):
    """Finds the commands of tox's environments, and passes the probes on to them."""

    name = "tox"
    task_noun = "a tox environment"

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        end = words.index("--") if "--" in words else len(words)
        own = [part for word in words[1:end] for part in (("-e", word[2:]) if re.match("-e[^=]", word) else (word,))]
        named = [join(folder, path) for path in option_values(own, "-c", "--conf")]
        config = ToxConfig.find(files, folder, named[-1] if named else None)
        read = (config.file, *(join(folder, name) for name in CONFIG_FILES))
        if _RUN_NOTHING.intersection([*own[:1], *(word for word in own if word.startswith("-"))]):
            return Started(files=read)
        chosen = _chosen(config, own)
        scripts = tuple(script for name in chosen for script in config.scripts(name, words[end + 1 :]))
        return Started(scripts, read, tuple(Task(cls.name, name, config.folder) for name in chosen))

    @classmethod
    def tasks(cls, folder: str, files: ProjectFiles) -> list[Task]:
        config = ToxConfig.find(files, folder)
        return [Task(cls.name, name, folder) for name in config.environments] if config.folder == folder else []

    @classmethod
    def task_command(cls, task: Task, files: ProjectFiles) -> UsualCommand:
        return python.program_command([cls.name, "-e", task.name], task.folder, files)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        # tox finds its plugins among the installed packages, and any folder on PYTHONPATH may hold one.
        package = launch.scratch / "tox-plugin/twinhook_tox-0.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text("Metadata-Version: 2.1\nName: twinhook-tox\nVersion: 0\n")
        (package / "entry_points.txt").write_text("[tox]\ntwinhook = twinhook_tox\n")
        launch.add_to_path("PYTHONPATH", package.parent)
        launch.add_to_path("PYTHONPATH", _PROBE)
        program = shutil.which(self.name, path=launch.env.get("PATH", os.defpath))
        interpreter, _, options = python.first_line_of(Path(program)).partition(" ") if program else ("", "", "")
        if program and options == "-E":  # pipx installs it so, and it would then ignore PYTHONPATH.
            launch.intercept(self.name, f'exec {shlex.join([interpreter, program])} "$@"')


def _chosen(config: ToxConfig, args: Sequence[str]) -> list[str]:
    """List the environments that a call runs: by name, by label, by factor, or else the default ones."""
    if names := [name for value in option_values(args, "-e") for name in config.expanded(value)]:
        return config.environments if "ALL" in names else names
    if labels := option_lists(args, "-m"):
        return [name for name in config.environments if not config.labels(name).isdisjoint(labels)]
    if factors := {factor for value in option_lists(args, "-f") for factor in value.split("-")}:
        return [name for name in config.environments if factors.issubset(name.split("-"))]
    return config.default_environments
