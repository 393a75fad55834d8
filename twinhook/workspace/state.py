"""Where twinhook keeps what it knows about one tree."""

import os
from dataclasses import dataclass
from pathlib import Path

from twinhook.errors import TreeError
from twinhook.locate import git_dir


@dataclass(frozen=True)
class State:
    """The paths in the state folder of one tree."""

    root: Path
    folder: Path

    @classmethod
    def of(cls, root: Path) -> "State":
        git = git_dir(root)
        return cls(root, git / "twinhook" if git else root / ".twinhook")

    def create(self) -> None:
        try:
            if not (self.folder / ".gitignore").exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
        except OSError as error:
            raise TreeError(
                f"Cannot write to {self.folder}: {error.strerror}. twinhook keeps backups there."
            ) from error

    @property
    def journal(self) -> Path:
        return self.folder / "journal.json"

    @property
    def backups(self) -> Path:
        """The originals, laid out as in the tree, so that a person can copy them back."""
        return self.folder / "backups"

    @property
    def held(self) -> Path:
        """Hard links to the originals."""
        return self.folder / "held"

    @property
    def saved(self) -> Path:
        """Versions that a restore would have overwritten. twinhook never deletes them."""
        return self.folder / "saved"

    @property
    def displaced(self) -> Path:
        """What was written under a control's `outputs` during a run, by the control or by the user."""
        return self.folder / "displaced"

    @property
    def taken_out(self) -> Path:
        """Notes on mutants that someone took out of the tree, and that may come back."""
        return self.folder / "taken-out"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def ledger(self) -> Path:
        return Path(os.environ.get("TWINHOOK_LEDGER") or self.folder / "ledger.sqlite").absolute()
