"""lefthook takes git's hooks back in the first commit after its configuration has changed."""

import json
import os
import shutil
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from twinhook.hooks.managers.manager import HookManager, is_call
from twinhook.hooks.settings_files import table_at, tables_in
from twinhook.hooks.yaml_entries import YamlFile
from twinhook.tools.user_environment import LOCAL_PROGRAMS

_NAMES = ("lefthook", ".lefthook", ".config/lefthook")
_FORMATS = (".yml", ".yaml", ".json", ".jsonc", ".toml")


class Lefthook(HookManager):
    """Adds twinhook's commands to lefthook's configuration, and takes them out."""

    name = "lefthook"

    @property
    def file(self) -> Path:
        return self._files[0] if self._files else self.root / "lefthook.yml"

    @property
    def sync(self) -> tuple[str, ...]:
        return ("lefthook", "install")

    def is_used(self) -> bool:
        return bool(self._files)

    def is_active(self) -> bool:
        return self._git_hook_holds(b"call_lefthook")

    def activate(self) -> None:
        """It has a script only for the stages that were configured at its last sync."""
        path = os.pathsep.join([*os.get_exec_path(), str(self.root / LOCAL_PROGRAMS)])
        if program := shutil.which(self.name, path=path):
            subprocess.run([program, *self.sync[1:]], cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True)

    def calls_twinhook(self) -> bool:
        hook: dict[str, Any] = {}
        commands: dict[str, dict[str, Any]] = {}
        jobs = []
        for file in self._files:  # A local file's keys win.
            own = table_at(self.settings.parsed(file), self.stage)
            hook |= own
            jobs += _jobs(own)
            for name in table_at(own, "commands"):
                commands[name] = commands.get(name, {}) | table_at(own, "commands", name)
        calls = [each for each in (*commands.values(), *jobs) if is_call(each.get("run"), self.stage)]
        return hook.get("skip") is not True and any(each.get("skip") is not True for each in calls)

    def add(self) -> None:
        text, settings = self.settings.text(self.file), self.settings.parsed(self.file)
        if "twinhook" in table_at(settings, self.stage, "commands"):  # The user has changed it, or skips it.
            return
        if self.file.suffix == ".toml":
            self.settings.append(self.file, self._toml)
        elif settings:
            self.settings.put(self.file, YamlFile(self.file, text).with_entry(self._keys, self._entry))
        else:  # `lefthook install` starts a project with a file of comments.
            self.settings.append(self.file, self._first_yaml)

    def remove(self) -> None:
        if table_at(self.settings.parsed(self.file), *self._keys) != self._entry:
            return
        if self.file.suffix == ".toml":
            self.settings.cut(self.file, self._toml)
        else:
            self.settings.put(self.file, YamlFile(self.file, self.settings.text(self.file)).without_entry(self._keys))

    @cached_property
    def _files(self) -> list[Path]:
        names = (f"{name}{local}{format}" for local in ("", "-local") for format in _FORMATS for name in _NAMES)
        return [self.root / name for name in names if (self.root / name).is_file()]

    @property
    def _keys(self) -> tuple[str, ...]:
        return (self.stage, "commands", "twinhook")

    @property
    def _entry(self) -> dict[str, str]:
        return {"run": self._command('"{1}"')}

    @property
    def _toml(self) -> str:
        return f"[{'.'.join(self._keys)}]\nrun = {json.dumps(self._entry['run'])}\n"

    @property
    def _first_yaml(self) -> str:
        return f"{self.stage}:\n  commands:\n    twinhook:\n      run: {json.dumps(self._entry['run'])}\n"


def _jobs(table: dict[str, Any]) -> list[dict[str, Any]]:
    jobs = tables_in(table.get("jobs"))
    return [*jobs, *(inner for job in jobs for inner in _jobs(table_at(job, "group")))]
