"""What twinhook needs to know of a hook manager."""

import os
import re
from abc import ABC, abstractmethod
from pathlib import Path

from twinhook.git import staged
from twinhook.hooks import launcher
from twinhook.hooks.settings_files import SettingsFiles


class HookManager(ABC):
    """One manager, for one of git's stages."""

    name: str
    keeps_scripts = False
    """A hook script that it finds in its place goes on running."""

    def __init__(self, root: Path, stage: str, settings: SettingsFiles) -> None:
        self.root = root
        self.stage = stage
        self.settings = settings
        self.git_hook = staged.hooks_folder(root) / stage

    @property
    @abstractmethod
    def file(self) -> Path:
        """The file in which the user says what runs."""

    @property
    @abstractmethod
    def sync(self) -> tuple[str, ...]:
        """The command by which it takes over git's hook."""

    @abstractmethod
    def is_used(self) -> bool:
        """Say whether it has git's hook, or will take it at its next sync."""

    @abstractmethod
    def is_active(self) -> bool:
        """Say whether git starts it."""

    @abstractmethod
    def calls_twinhook(self) -> bool: ...

    @abstractmethod
    def add(self) -> None: ...

    @abstractmethod
    def remove(self) -> None:
        """Take out what `add` wrote. What the user wrote stays."""

    def activate(self) -> None:  # noqa: B027
        """Make git start it, if a new stage needs that."""

    def needs_launcher(self) -> bool:
        """False where the manager brings a twinhook of its own, or the user has said where it is."""
        return launcher.FOLDER in self.settings.text(self.file)

    def _command(self, message_file: str) -> str:
        argument = f" {message_file}" if self.stage == "commit-msg" else ""
        return f"{launcher.SEARCH} twinhook hook {self.stage}{argument}"

    def _git_hook_holds(self, mark: bytes) -> bool:
        return holds(self.git_hook, mark) and os.access(self.git_hook, os.X_OK)


def is_call(command: object, stage: str) -> bool:
    """Say whether a shell command or script runs twinhook's hook, outside a comment."""
    return re.search(rf"""(?m)^(?![ \t]*#).*\btwinhook["']? hook {stage}\b""", str(command)) is not None


def holds(path: Path, mark: bytes) -> bool:
    return path.is_file() and mark in path.read_bytes()
