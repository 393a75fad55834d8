"""Take the machine out of what a run saw, so that it can be published."""

import functools
import os
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from twinhook.workspace.copy_cache import cache_folder

T = TypeVar("T")

_SAID = frozenset({"message", "detail", "lines", "hint", "attention", "command", "commands", "notes", "escaped"})
_SAID |= {"writes", "connections", "cause"}
_NAMES = frozenset({"id", "names", "case", "selection", "skipped", "mutated_tests", "tests", "base_tests"})
_ABSOLUTE = re.compile(r"(?:(?<=file://)|(?<![\w.~/:<>)\]}*-])|(?<=:)(?!//))(/[\w.@+-]+)(?:/[\w.@+~=-]+)+")
_SLASH = r"(?:/|\\+)"
"""A quoted path has its backslashes doubled."""
_ON_A_DRIVE = re.compile(r"\b[A-Z]:(?:/|\\+)(?:[^/\\:*?\"<>|\n]+(?:/|\\+))+([\w.@+~=-]+)")
_is_folder = functools.cache(os.path.isdir)


class Portable:
    """Rewrites the paths in texts and facts, so that none names a folder of this machine."""

    def __init__(self, root: Path) -> None:
        copies, tree = _either_way(cache_folder() / "copies"), _either_way(Path("tree", root.name))
        copy = _SLASH.join([copies, r"\w+", r"[\w-]+", tree])
        start = r"(?:file:/{2,3}?|(?<![\w./-]))"
        self._project = re.compile(rf"{start}(?:{copy}|{_either_way(root)})({_SLASH}|(?![\w.-]))")

    def text(self, text: str) -> str:
        """Paths in the project become relative. Of others only the last part stays; `/api/users` is no path here."""
        return _ON_A_DRIVE.sub(r".../\1", _ABSOLUTE.sub(_shortened, self._relative(text)))

    def facts(self, facts: T, names: bool = True) -> T:
        """What the user declared, and the diffs, stay as they are. Without `names`, so do the ids of tests."""
        return msgspec.convert(self._walk(msgspec.to_builtins(facts), "", names), type(facts))

    def _relative(self, text: str) -> str:
        return self._project.sub(lambda found: "" if found[1] else ".", text)

    def _walk(self, value: Any, key: str, names: bool) -> Any:
        if isinstance(value, dict):
            return {name: self._walk(item, name, names) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._walk(item, key, names) for item in value]
        if isinstance(value, str):
            whole = value.encode(errors="backslashreplace").decode()
            if key in _NAMES and names:  # Any other path in a test's id is its data, and the same on every machine.
                return self._relative(whole)
            if key == "log":
                return None
            return self.text(whole) if key in _SAID else whole
        return round(value, 3) if isinstance(value, float) else value


def _either_way(path: Path) -> str:
    """Give a regex of a path with either kind of slash."""
    return _SLASH.join(map(re.escape, path.as_posix().split("/")))


def _shortened(path: re.Match[str]) -> str:
    return f".../{path[0].rpartition('/')[2]}" if path[1] != "/dev" and _is_folder(path[1]) else path[0]
