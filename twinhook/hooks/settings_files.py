"""Change other tools' settings files, all or none: every new text is known before the first is written."""

import contextlib
import json
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinhook.errors import UsageError
from twinhook.mutations.changes import Blob
from twinhook.mutations.text import BOM, Text
from twinhook.reports import text as wording
from twinhook.workspace import files

MOST_BYTES = 4 << 20
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class SettingsFiles:
    """Collects the new texts of some settings files, until `save` writes them."""

    def __init__(self) -> None:
        self._new: dict[Path, Blob | None] = {}

    def text(self, path: Path) -> str:
        """Give a file as it will be. One that does not exist is empty."""
        if path in self._new:
            return blob.data.decode() if (blob := self._new[path]) else ""
        if not path.exists():
            return ""
        try:
            if not path.is_file() or path.stat().st_size > MOST_BYTES:
                raise unreadable(path, f"it is not a file of at most {MOST_BYTES >> 20} MiB")
            return path.read_bytes().decode()
        except (OSError, UnicodeDecodeError) as error:
            raise unreadable(path, getattr(error, "strerror", "it is not UTF-8")) from None

    def parsed(self, path: Path) -> dict[str, Any]:
        """Read a table of settings, in the format that the file's name gives."""
        import tomllib  # Late: every busy hook imports this module, and few read settings.

        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        text = Text(self.text(path)).plain
        text = without_comments(text) if path.suffix == ".jsonc" else text
        parse = {".json": json.loads, ".toml": tomllib.loads}.get(path.suffix, YAML(typ="safe").load)
        try:
            table = parse(text) if text.strip() else None
        except (ValueError, YAMLError, RecursionError) as error:
            raise unreadable(path, " ".join(str(error).split())) from None
        if not isinstance(table, dict | None):
            raise unreadable(path, "it holds no table of settings")
        return table or {}

    def put(self, path: Path, text: str, mode: int = 0o644) -> None:
        """An empty text removes the file. `mode` is for a new one."""
        if text != self.text(path):
            kept = stat.S_IMODE(path.stat().st_mode) if path.exists() else mode
            self._new[path] = Blob(text.encode(), stat.S_IFREG | kept) if text or path.is_symlink() else None

    def put_json(self, path: Path, table: dict[str, Any]) -> None:
        """Keep the file's indentation, line ends and BOM."""
        if table == self.parsed(path):
            return
        old = self.text(path)
        indent = re.search(r'(?m)^([ \t]+)"', old)
        text = json.dumps(table, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        self.put(path, (BOM if old.startswith(BOM) else "") + _with_line_ends_of(old, text) if table else "")

    def append(self, path: Path, block: str) -> None:
        """Add whole tables at the end of a file. TOML gets a blank line before them."""
        old = self.text(path)
        gap = "\n" if old and not old.endswith("\n") else ""
        gap += "\n" if old and path.suffix == ".toml" else ""
        self.put(path, old + _with_line_ends_of(old, gap + block))
        self.parsed(path)  # An inline table cannot be extended like this.

    def cut(self, path: Path, block: str) -> None:
        """Take out what `append` added, unless the user has put keys of their own into its last table."""
        old = self.text(path)
        lines = re.escape(block).replace("\\\n", r"\r?\n")
        self.put(path, re.sub(rf"(?m)(^\r?\n)?^{lines}(?=\s*(\[|\Z))", "", old))

    def is_changed(self, path: Path) -> bool:
        return path in self._new

    def save(self) -> None:
        """Write through links, so that a settings file which is shared stays shared."""
        for path, blob in self._new.items():
            with writing(path):
                if blob:
                    files.write(Path(os.path.realpath(path)), blob, durable=True)
                else:
                    path.unlink(missing_ok=True)
                    with contextlib.suppress(OSError):  # Only folders that are empty now go.
                        os.removedirs(path.parent)


def without_comments(text: str) -> str:
    """Blank out the comments of JSONC. All else keeps its place, and can be read as YAML."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def table_at(settings: object, *keys: str) -> dict[str, Any]:
    """Follow keys through parsed settings. What is missing, or is no table, counts as an empty one."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def tables_in(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def unreadable(path: Path, cause: str) -> UsageError:
    return UsageError(f"Cannot use {wording.path(str(path))}: {cause}. Mend it and try again. Nothing was changed.")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Check its rights, and its folder's.") from error


def _with_line_ends_of(old: str, text: str) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in old else text
