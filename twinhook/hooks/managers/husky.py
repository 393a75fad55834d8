"""husky rewrites `.husky/_/` at every `npm install`. The user's own scripts lie one folder up."""

import os
import re
from pathlib import Path

from twinhook.hooks.managers.manager import HookManager, is_call

_SHEBANG = "#!/usr/bin/env sh\n"


class Husky(HookManager):
    """Adds twinhook's lines to the scripts in `.husky/`, and takes them out."""

    name = "husky"

    @property
    def file(self) -> Path:
        folder = self.git_hook.parent
        return (folder.parent if folder.name == "_" else self.root / ".husky") / self.stage

    @property
    def sync(self) -> tuple[str, ...]:
        return ("npx", "husky")

    def is_used(self) -> bool:
        return (self.git_hook.parent / "h").is_file() or (self.root / ".husky").is_dir()

    def is_active(self) -> bool:
        # Before version 9, git ran the user's scripts themselves.
        is_huskys = self.git_hook == self.file or self.git_hook.parent.name == "_"
        return is_huskys and os.access(self.git_hook, os.X_OK)

    def calls_twinhook(self) -> bool:
        return is_call(self.settings.text(self.file), self.stage)

    def add(self) -> None:
        """Come last, after any formatter, but before a line at which the script ends."""
        text = self.settings.text(self.file) or _SHEBANG
        text += "" if text.endswith("\n") else "\n"
        ending = re.search(r"(?m)^(exit\b|exec (?![\d<>]))", text)
        at = ending.start() if ending else len(text)
        self.settings.put(self.file, text[:at] + self._line + text[at:], 0o755)

    def remove(self) -> None:
        if self._line in (text := self.settings.text(self.file)):
            text = text.replace(self._line, "")
            self.settings.put(self.file, "" if text == _SHEBANG else text)

    @property
    def _line(self) -> str:
        return self._command('"$1"') + "\n"
